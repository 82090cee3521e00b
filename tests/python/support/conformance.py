"""The suite that every adapter passes on its real engine.

An engine's file in apps/ runs apps/scenarios.py. For each line of its input it does `start`,
`cancel`, `result`, `count_steps` or `is_asleep`, and prints the answer.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.deployment import eventually, unique


class App:
    def __init__(self, server, name, argument, **env):
        self._command = [sys.executable, Path(__file__).parents[1] / "apps" / name, argument]
        self._env = server.child_env(**env)
        self.launch()

    def launch(self):
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            self._command, env=self._env, stdin=pipe, stdout=pipe, text=True
        )

    def kill(self):
        with self._process:
            self._process.kill()

    def ask(self, *command):
        print(json.dumps(command), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())


class Run:
    def __init__(self, server, app, kind, scenario, argument=None, waking="callback", id=None):
        self._server, self._app = server, app
        self.tag = unique()
        self.id = id or f"order {self.tag}&é"
        app.ask(
            "start", self.id, kind, scenario, self.tag if argument is None else argument, waking
        )

    def waiters(self, suffix=""):
        path = f"/waiters?filter[tag]={self.tag}{suffix}"
        return eventually(lambda: self._server.api("GET", path)["data"])

    def falls_asleep(self):
        eventually(lambda: self.ask("is_asleep"))

    def ask(self, command):
        return self._app.ask(command, self.id)

    def result(self):
        return self.ask("result")


class Conformance:
    """Needs the fixtures `app` and `kind`."""

    @pytest.fixture
    def start(self, server, app, kind):
        return lambda *args, **options: Run(server, app, kind, *args, **options)

    def test_a_run_that_is_killed_mid_wait_gets_the_event_that_came_meanwhile(
        self, server, app, start
    ):
        run = start("wait")
        [waiter] = run.waiters()
        run.falls_asleep()
        app.kill()
        server.send('{"value": 9007199254740993.25}', waiter["url"])
        app.launch()
        assert run.result() == "9007199254740993.25"
        assert len(run.waiters()) == 1

    def test_an_uncaught_timeout_fails_the_run_even_if_no_callback_arrives(self, start):
        assert start("time_out", waking="deaf").result() == {"failed": "WaitpointTimeoutError"}

    def test_a_refusal_is_raised_in_the_run_with_its_class(self, start):
        assert start("refused").result() == "timeout_too_long"

    def test_groups_for_and_cancel(self, server, start):
        run = start("groups")
        run.waiters("-reminded")
        run.falls_asleep()
        server.report(run.waiters("-b")[0])
        assert run.result() == ["b", {"a": False, "b": True, "c": False}]

    def test_a_wrong_target_is_refused_at_the_create(self, server, start):
        run = start("wait", waking="misspelt")
        assert run.result() == {"failed": "ApiError"}
        assert server.api("GET", f"/waiters?filter[tag]={run.tag}")["data"] == []

    def test_a_key_belongs_to_its_run_unless_it_is_global(self, start):
        key = unique()
        first, second = (start("keyed", key).result() for _ in "ab")
        assert (first[0], second[0], first[2]) == (first[1], second[1], second[2])
        assert len({*first, *second}) == 3

    def test_a_cancelled_run_cancels_the_waiters_that_are_its_own(self, server, start):
        # DBOS tells a run only when it next wakes, which one that polls soon does.
        run = start("abandoned", waking="poll")
        [shared] = run.waiters("-shared")
        run.falls_asleep()
        run.ask("cancel")
        eventually(lambda: [it["status"] for it in run.waiters()] == ["cancelled"] * 2)
        assert server.peek(shared)["status"] == "waiting"

    def test_a_large_group_takes_few_steps(self, server, start, crowd):
        ids, values = crowd
        run = start("many", ids)
        assert run.result() == values
        assert run.ask("count_steps") <= 12
        run = start("count_endings", ids)
        assert run.result() == len(ids)
        assert run.ask("count_steps") <= 12

    def test_as_completed_keeps_its_order_across_a_restart(self, server, app, start):
        # A stream calls for each event, and counts only when it ends.
        kinds = [{}, {"maxEvents": 2}, {}, {}]
        jobs = [server.api("POST", "/endpoints/jobs/waiters", kind) for kind in kinds]
        jobs.append(server.api("POST", "/endpoints/stripe/waiters", {}))
        server.report(jobs[3])
        tag = unique()
        run = start("as_they_end", [tag, [job["id"] for job in jobs]])
        run.tag = tag
        run.waiters("-1")
        run.falls_asleep()
        server.report(jobs[4])
        run.waiters("-2")
        run.falls_asleep()
        app.kill()
        server.report(jobs[1])
        server.report(jobs[2])
        time.sleep(0.005)  # Endings are dated to the millisecond.
        server.api("POST", f"/waiters/{jobs[0]['id']}/cancel")
        app.launch()
        run.waiters("-4")
        server.report(jobs[1])
        assert run.result() == [[3, True], [4, True], [2, True], [0, False], [1, True]]
        assert all(len(run.waiters(f"-{n}")) == 1 for n in range(1, 6))

    def test_a_stream_with_an_event_larger_than_a_step_may_give(self, server, start):
        run = start("stream")
        [job] = run.waiters()
        run.falls_asleep()
        for value in ("first", "x" * 2_200_000 + "é😀", "last"):
            server.report(job, value=value)
        assert run.result() == [[5, "st"], [2_200_002, "é😀"], [4, "st"]]

    def test_a_run_polls_if_asked_to_or_if_its_waiter_has_no_room(self, server, start):
        polled, full = (server.api("POST", "/endpoints/jobs/waiters", {}) for _ in "ab")
        for n in range(10):
            server.api("POST", f"/waiters/{full['id']}/wait", {"resume": {"relay": f"other-{n}"}})
        runs = [start("wait_by_id", polled["id"], waking="poll"), start("wait_by_id", full["id"])]
        for run, waiter in zip(runs, (polled, full), strict=True):
            run.falls_asleep()
            server.report(waiter, value=waiter["id"])
        assert [run.result() for run in runs] == [polled["id"], full["id"]]
        assert server.peek(polled)["callbacks"] == []

    def test_a_step_outlasts_an_outage(self, server, start):
        # The app is up by now, so the run's first step finds hookwait down.
        start("refused").result()
        server.command("kill")
        run = start("wait")
        time.sleep(0.3)
        server.command("restart")
        server.report(run.waiters()[0], value=7)
        assert run.result() == "7"

"""The suite that every adapter passes on its real engine.

An engine's file in apps/ runs apps/scenarios.py. For each line of its input it does `start`,
`result` or `is_asleep`, and prints the answer.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support.deployment import eventually, unique


class App:
    def __init__(self, server, name, argument):
        self._command = [sys.executable, Path(__file__).parents[1] / "apps" / name, argument]
        self._env = server.child_env()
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
        app.ask("start", self.id, kind, scenario, argument or self.tag, waking)

    def waiters(self, suffix=""):
        path = f"/waiters?filter[tag]={self.tag}{suffix}"
        return eventually(lambda: self._server.api("GET", path)["data"])

    def falls_asleep(self):
        eventually(lambda: self._app.ask("is_asleep", self.id))

    def result(self):
        return self._app.ask("result", self.id)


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

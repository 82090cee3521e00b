import os
import socket
import subprocess

import pytest

from support.conformance import App, Conformance
from support.deployment import Deployment, unique


@pytest.fixture(scope="module")
def temporal():
    """The dev server's address, and the URL of its HTTP API."""
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        port, http_port = a.getsockname()[1], b.getsockname()[1]
    flags = f"--headless --ip 127.0.0.1 --port {port} --http-port {http_port} --log-level error"
    flags += " --dynamic-config-value frontend.enableServerVersionCheck=false"
    command = ["temporal", "server", "start-dev", *flags.split()]
    env = {**os.environ, "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            # Its HTTP API answers before all its services have their ports. This is printed after.
            assert process.stdout.readline(), "Temporal did not start"
            yield f"127.0.0.1:{port}", f"http://127.0.0.1:{http_port}"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def server(temporal):
    reached, unheard = {"url": temporal[1]}, {"relay": "nobody"}
    orchestrators = {"temporal": reached, "unheard": unheard}
    server = Deployment(
        ORCHESTRATORS={name: {"type": "temporal", **it} for name, it in orchestrators.items()}
    )
    yield server
    server.stop()


@pytest.fixture(scope="module")
def app(server, temporal):
    app = App(server, "temporal_app.py", temporal[0])
    yield app
    app.kill()


@pytest.fixture
def kind():
    return "asynchronous"


class TestTemporal(Conformance):
    def test_one_signal_wakes_every_wait_for_its_waiter(self, server, start):
        waiter = server.api("POST", "/endpoints/jobs/waiters", {})
        run = start("wait_twice", waiter["id"])
        run.falls_asleep()
        server.report(waiter, value=1)
        assert run.result() == [1, 1]

    def test_a_workflow_whose_id_has_a_slash_polls(self, server, start):
        run = start("wait", id=f"orders/{unique()}")
        run.falls_asleep()
        server.report(run.waiters()[0], value=1)
        assert run.result() == "1"

    def test_a_race_has_the_same_winner_on_replay_and_its_loser_stays_live(
        self, server, app, start
    ):
        run = start("race")
        [second] = run.waiters("-b")
        server.report(second, value="b")
        run.waiters("-decided")
        run.falls_asleep()
        app.kill()
        server.report(run.waiters("-a")[0], value="a")
        app.launch()
        assert run.result() == ["b", "a"]

    def test_each_round_of_continue_as_new_has_its_own_keys(self, start):
        assert len(set(start("rounds", []).result())) == 3

    def test_a_runs_retries_share_its_keys(self, start):
        run = start("retried")
        assert (run.result(), len(run.waiters())) == (None, 1)

    def test_a_run_that_is_cancelled_in_its_sleep_ends_as_cancelled(self, start):
        run = start("wait")
        run.falls_asleep()
        run.ask("cancel")
        assert run.result() == {"failed": "cancelled"}
        assert run.waiters()[0]["status"] == "cancelled"


def test_the_example(server, temporal, receiver, example):
    order, address = unique(), temporal[0]
    example("temporal_checkout.py", TEMPORAL_ADDRESS=address)
    flags = f"--address {address} --workflow-id {order}".split()
    run = f'--task-queue shop --type Checkout --input "{order}"'.split()
    subprocess.run(["temporal", "workflow", "start", *flags, *run], check=True)
    assert order.encode() in receiver.next()[0]
    server.pay(order)
    assert f"pi_{order}".encode() in subprocess.check_output(
        ["temporal", "workflow", "result", *flags]
    )

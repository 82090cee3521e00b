import pytest

from support.conformance import App, Conformance, Run
from support.deployment import eventually, unique


@pytest.fixture(scope="module")
def app(server, tmp_path_factory):
    key = server.api("POST", "/keys", {"name": "app", "role": "listen", "relay": "dbos"})["key"]
    app = App(server, "dbos_app.py", tmp_path_factory.mktemp("dbos"), LISTEN_KEY=key)
    yield app
    app.kill()


@pytest.fixture(params=["blocking", "asynchronous"])
def kind(request):
    return request.param


class TestDbos(Conformance):
    pass


def test_calls_that_overlap_are_refused_since_a_replay_could_swap_them(server, app):
    ids = [server.api("POST", "/endpoints/jobs/waiters", {})["id"] for _ in "ab"]
    run = Run(server, app, "asynchronous", "wait_together", ids)
    assert run.result() == {"failed": "ApiError"}


def test_a_step_beside_a_wait_is_refused_since_a_replay_could_repeat_it(server, app):
    id = server.api("POST", "/endpoints/jobs/waiters", {})["id"]
    run = Run(server, app, "asynchronous", "step_beside", id)
    assert run.result() == {"failed": "ApiError"}


def test_a_cancelled_workflow_can_keep_its_waiters_to_be_resumed(server, app):
    run = Run(server, app, "blocking", "wait", waking="kept")
    [waiter] = run.waiters()
    run.falls_asleep()
    run.ask("cancel")
    # It is told at its next poll, as is this one, which began to poll later.
    other = Run(server, app, "blocking", "wait", waking="poll")
    other.falls_asleep()
    other.ask("cancel")
    eventually(lambda: other.waiters()[0]["status"] == "cancelled")
    server.report(waiter, value=7)
    run.ask("resume")
    assert run.result() == "7"


def test_the_example(server, receiver, example):
    order = unique()
    checkout = example("dbos_checkout.py", order)
    assert order.encode() in receiver.next()[0]
    server.pay(order)
    assert checkout.stdout.read().splitlines()[-1] == f"Paid by pi_{order}"

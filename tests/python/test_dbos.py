import pytest

from support.conformance import App, Conformance
from support.deployment import unique


@pytest.fixture(scope="module")
def app(server, tmp_path_factory):
    app = App(server, "dbos_app.py", tmp_path_factory.mktemp("dbos"))
    yield app
    app.kill()


@pytest.fixture(params=["blocking", "asynchronous"])
def kind(request):
    return request.param


class TestDbos(Conformance):
    pass


def test_the_example(server, receiver, example):
    order = unique()
    checkout = example("dbos_checkout.py", order)
    assert order.encode() in receiver.next()[0]
    server.pay(order)
    assert checkout.stdout.read().splitlines()[-1] == f"Paid by pi_{order}"

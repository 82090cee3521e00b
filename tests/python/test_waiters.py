import asyncio
import pickle
from datetime import UTC, datetime, timedelta, timezone

import pytest

import hookwait
from support.deployment import unique


def test_a_wait_ends_with_the_event_that_comes_during_it(server, client, meanwhile):
    order = unique()
    waiter = client.create("stripe", match={"event.data.object.metadata.orderId": order})
    output = meanwhile(lambda: server.pay(order)).wait(waiter)
    assert output["event"]["data"]["object"]["id"] == f"pi_{order}"
    assert output["endpoint"]["declaredId"] == "stripe"
    assert client.wait(waiter["id"]) == output


def test_a_path_reads_xml_and_the_query_which_the_output_has(server, client):
    order = unique()
    waiter = client.create("stripe", match={"event.paid.@order": order, "query.shop": "eu"})
    server.send(f'<paid order="{order}"/>', f"{server.stripe_url}?shop=eu&tag=a&tag=b")
    output = client.wait(waiter)
    assert output["event"] == f'<paid order="{order}"/>'
    assert output["query"] == {"shop": "eu", "tag": ["a", "b"]}


def test_every_option_reaches_the_waiter(server, client):
    order, key = unique(), unique()
    first = server.send({"order": order, "n": 1})
    server.send({"order": order, "n": 2})
    server.send({"order": order, "n": 3})
    match = {"event.order": order}
    latest = client.create(
        "stripe",
        match=match,
        filter="event.n < 3",
        lookback=timedelta(minutes=1),
        pick="latest",
        tags=("a", "b"),
        context={"run": [1, None]},
        idempotency_key=key,
        idempotency_key_ttl=60,
    )
    assert client.wait(latest)["event"]["n"] == 2
    stored = server.peek(latest)
    assert (stored["tags"][1:], stored["context"]) == (["a", "b"], {"run": [1, None]})
    again = client.create("stripe", match=match, filter="event.n < 3", idempotency_key=key)
    assert (again["id"], again["isCached"]) == (latest["id"], True)
    assert client.wait(client.create("stripe", match=match, after=first))["event"]["n"] == 2


def test_an_approval_gives_the_choice(server, client):
    server.api("PUT", "/endpoints/people", {"source": "approval"})
    waiter = client.create("people", approval={"title": "Ship it?", "choices": ["yes", "no"]})
    server.http.post(waiter["url"], data={"choice": "no"})
    assert client.wait(waiter)["event"]["choice"] == "no"


@pytest.mark.parametrize("timeout", ["1h30m", 5400, 5400.0, timedelta(minutes=90)])
def test_a_duration_has_several_spellings(server, client, timeout):
    stored = server.peek(client.create("jobs", timeout=timeout))
    created, expires = (datetime.fromisoformat(stored[name]) for name in ("createdAt", "expiresAt"))
    assert abs(expires - created - timedelta(minutes=90)) < timedelta(seconds=30)


def test_a_date_keeps_its_zone(client):
    at = (datetime.now(UTC) + timedelta(days=1)).replace(microsecond=0)
    waiter = client.create("jobs", timeout=at.astimezone(timezone(timedelta(hours=-7))))
    assert datetime.fromisoformat(waiter["expiresAt"]) == at


def test_a_timeout_is_raised(client):
    with pytest.raises(hookwait.WaitpointTimeoutError):
        client.wait(client.create("jobs", timeout=0.2))


def test_a_cancel_ends_the_wait_unless_it_is_too_late(server, client, meanwhile):
    cancelled, resumed = client.create("jobs"), client.create("jobs")
    with pytest.raises(hookwait.WebhookWaiterCancelledError):
        meanwhile(lambda: client.cancel(cancelled)).wait(cancelled)
    assert client.cancel(cancelled) == {"cancelled": True}
    delivery = server.report(resumed)
    too_late = {"cancelled": False, "reason": "too_late", "deliveryId": delivery}
    assert client.cancel(resumed) == too_late


@pytest.mark.parametrize("for_", [0, "50ms"])
def test_for_ends_the_wait_and_not_the_waiter(server, client, for_):
    job = client.create("jobs")
    with pytest.raises(hookwait.StillWaitingError, match=job["id"]):
        client.wait(job, for_=for_)
    server.report(job, done=True)
    assert client.wait(job, for_=for_)["event"]["done"]


def test_an_erased_event_is_an_error_and_not_an_empty_event(server, client):
    job = client.create("jobs")
    server.api("DELETE", f"/deliveries/{server.report(job)}")
    with pytest.raises(hookwait.ApiError) as raised:
        client.wait(job)
    assert raised.value.code == "event_erased"


def test_refusals_have_classes_and_survive_pickling(connect, client):
    with pytest.raises(hookwait.WebhookEndpointNotFoundError):
        client.create("nowhere")
    with pytest.raises(hookwait.WebhookFilterError, match="column"):
        client.create("jobs", filter="event.a ===")
    with pytest.raises(hookwait.ApiError) as unauthorized:
        connect(api_key="wrong").create("jobs")
    assert (unauthorized.value.status, unauthorized.value.code) == (401, "unauthorized")
    with pytest.raises(hookwait.WebhookWaiterLimitError) as raised:
        client.create("jobs", timeout=timedelta(days=91))
    copy = pickle.loads(pickle.dumps(raised.value))
    assert type(copy) is hookwait.WebhookWaiterLimitError
    assert (str(copy), copy.reason) == (raised.value.message, "timeout_too_long")


def test_many_tasks_wait_at_once_and_a_cancelled_one_leaves_its_waiter_live(server):
    async def run():
        async with hookwait.AsyncClient(server.url, server.key) as client:
            job, other = await client.create("jobs"), await client.create("jobs")
            # More than httpx allows by default, which would leave no connection for the cancel.
            waits = [asyncio.create_task(client.wait(job)) for _ in range(110)]
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(client.wait(other), 1)
            await client.cancel(job)
            return other, await asyncio.gather(*waits, return_exceptions=True)

    other, errors = asyncio.run(run())
    assert {type(error) for error in errors} == {hookwait.WebhookWaiterCancelledError}
    assert server.peek(other)["status"] == "waiting"


def test_the_blocking_client_works_inside_an_event_loop_as_in_a_notebook(server):
    async def cell():
        with hookwait.Client(f" {server.url}/ ", f"{server.key}\n") as client:
            job = client.create("jobs", max_events=1)
            server.report(job, n=1)
            return [event["n"] for event in client.events(job)]

    assert asyncio.run(cell()) == [1]

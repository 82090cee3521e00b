import pytest

import hookwait


def test_events_come_once_and_in_order(server, client, meanwhile):
    job = client.create("jobs", until="event.step == 3")
    waiting = meanwhile(lambda: [server.report(job, step=step) for step in (1, 2, 3)])
    assert [(it["n"], it["event"]["step"]) for it in waiting.events(job)] == [
        (1, 1),
        (2, 2),
        (3, 3),
    ]
    assert [it["n"] for it in client.events(job, after=2)] == [3]
    assert list(client.events(job, after=3)) == []
    assert client.wait(job)["event"]["step"] == 3


def test_an_ended_stream_is_read_past_its_first_page_and_then_handed_over(server, connect):
    requests = []
    client = connect(requests.append)
    job = client.create("jobs", max_events=2)
    for letter in "ab":
        server.report(job, text=letter * 2_200_000)
    assert [it["event"]["text"][-1] for it in client.events(job)] == ["a", "b"]
    pages = [dict(it.url.params) for it in requests if it.url.path.endswith("/events")]
    assert [(it["after"], "peek" in it) for it in pages] == [
        ("0", True),
        ("1", True),
        ("1000", False),
    ]


def test_a_cancellation_is_raised_after_the_events(server, client):
    job = client.create("jobs", max_events=5)
    server.report(job)
    client.cancel(job)
    events = client.events(job)
    assert next(events)["n"] == 1
    with pytest.raises(hookwait.WebhookWaiterCancelledError):
        next(events)


def test_for_leaves_the_stream_live(server, client):
    job = client.create("jobs", max_events=5)
    with pytest.raises(hookwait.StillWaitingError):
        list(client.events(job, for_=0.02))
    assert server.peek(job)["status"] == "waiting"


def test_an_erased_event_is_an_error_that_can_be_skipped(server, client):
    job = client.create("jobs", max_events=2)
    first, _ = server.report(job), server.report(job)
    server.api("DELETE", f"/deliveries/{first}")
    with pytest.raises(hookwait.ApiError, match=r"Event 1 of .* has been erased"):
        list(client.events(job))
    assert [it["n"] for it in client.events(job, after=1)] == [2]


def test_a_waiter_that_is_no_stream_is_refused(client):
    with pytest.raises(hookwait.ApiError, match="stream"):
        list(client.events(client.create("jobs")))

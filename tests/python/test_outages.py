import socket
import threading

import httpx
import pytest

import hookwait
from support.deployment import eventually, unique

pytestmark = pytest.mark.usefixtures("quick_retries")


def test_a_create_whose_answers_are_lost_makes_one_waiter(server, connect):
    answers = []

    def lose_two(response):
        answers.append(response)
        if len(answers) <= 2:
            raise httpx.ReadError("lost")

    tag = unique()
    # With no key of the caller's, a short TTL must not end the client's own.
    waiter = connect(on_response=lose_two).create("jobs", tags=tag, idempotency_key_ttl="1ms")
    listed = server.api("GET", f"/waiters?filter[tag]={tag}")["data"]
    assert ([each["id"] for each in listed], len(answers)) == ([waiter["id"]], 3)


def test_a_wait_outlasts_an_outage_that_is_longer_than_the_retries(server, connect):
    job = connect().create("jobs")
    requests = []

    def outage():
        eventually(lambda: len(requests) >= 2)
        server.command("kill")
        eventually(lambda: len(requests) > 12)
        server.command("restart")
        server.report(job, done=True)

    thread = threading.Thread(target=outage)
    thread.start()
    try:
        assert connect(requests.append).wait(job)["event"]["done"]
    finally:
        thread.join()


def test_for_ends_a_wait_in_an_outage(connect):
    def fail_polls(request):
        if "wait" in request.url.params:
            raise httpx.ConnectError("down")

    with pytest.raises(hookwait.ApiConnectionError):
        connect(fail_polls).wait(connect().create("jobs"), for_=0.2)


def test_polls_that_are_not_held_are_spaced_out(connect):
    polls = []

    def unheld(request):
        if "wait" in request.url.params:
            polls.append(request)
            request.url = request.url.copy_remove_param("wait")

    with pytest.raises(hookwait.StillWaitingError):
        connect(unheld).wait(connect().create("jobs"), for_=0.8)
    assert 1 <= len(polls) <= 6


def test_a_wrong_url_is_an_error_and_not_a_silent_wait(connect, receiver):
    requests = []
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(hookwait.ApiConnectionError, match=url):
            connect(requests.append, url=url).wait("waitpoint_1")
    assert len(requests) == 6

    with pytest.raises(hookwait.ApiError, match="answered 204, but not as hookwait does") as raised:
        connect(url=receiver.url).create("jobs")
    assert raised.value.code is None


def test_a_refusal_is_not_retried(connect):
    requests = []
    with pytest.raises(hookwait.ApiError):
        connect(requests.append).wait("waitpoint_1")
    assert len(requests) == 1

import threading
import time

import pytest

import hookwait
from support.deployment import eventually


def jobs_of(client, count):
    return [client.create("jobs") for _ in range(count)]


def test_any_gives_the_first_and_cancels_the_rest(server, client, meanwhile):
    paid, failed = client.create("jobs"), client.create("stripe")
    waiting = meanwhile(lambda: server.report(failed, why="declined"))
    key, output = waiting.any({"paid": paid, "failed": failed})
    assert (key, output["event"]["why"]) == ("failed", "declined")
    eventually(lambda: server.peek(paid)["status"] == "cancelled")


def test_some_gives_winners_in_order_and_can_keep_the_rest(server, client):
    jobs = jobs_of(client, 3)
    for index in (2, 0):
        server.report(jobs[index], index=index)
    winners = client.some(jobs, 2, rest="keep")
    assert [(it.key, it.output["event"]["index"]) for it in winners] == [(2, 2), (0, 0)]
    assert server.peek(jobs[1])["status"] == "waiting"


def test_all_keeps_the_shape_and_order_of_its_members(server, client):
    jobs = jobs_of(client, 8)
    for index, job in reversed(list(enumerate(jobs))):
        server.report(job, index=index)
    outputs = client.all(job["id"] for job in [*jobs, jobs[0]])
    assert [output["event"]["index"] for output in outputs] == [*range(8), 0]
    assert client.all({"id": jobs[1], 7: jobs[7]}) == {"id": outputs[1], 7: outputs[7]}


def test_no_members(client):
    assert (client.all([]), client.all_settled({}), list(client.as_completed([]))) == ([], {}, [])
    with pytest.raises(hookwait.ApiError, match="waiters"):
        client.any([])


def test_all_raises_once_a_member_fails(client):
    with pytest.raises(hookwait.WaitpointTimeoutError):
        client.all([client.create("jobs"), client.create("jobs", timeout=0.2)])


def test_all_settled_gives_every_ending(server, client):
    done, cancelled = jobs_of(client, 2)
    server.report(done, n=1)
    client.cancel(cancelled)
    results = client.all_settled([done, cancelled, client.create("jobs", timeout=0.2)])
    assert [result.ok for result in results] == [True, False, False]
    assert results[0].unwrap()["event"]["n"] == 1
    assert isinstance(results[1].error, hookwait.WebhookWaiterCancelledError)
    with pytest.raises(hookwait.WaitpointTimeoutError):
        results[2].unwrap()


def test_a_wait_after_for_goes_on_with_the_same_group(server, client):
    jobs = jobs_of(client, 2)
    for _ in range(2):
        with pytest.raises(hookwait.StillWaitingError):
            client.any(jobs, for_=0.02)
    assert len(server.peek(jobs[0])["memberOf"]) == 1
    server.report(jobs[1])
    assert client.any(jobs, for_=30).key == 1


def test_a_group_is_a_waiter(server, client):
    jobs = jobs_of(client, 2)
    group = client.group(jobs, 1, tags="batch", context={"run": 7})
    server.report(jobs[1])
    assert client.wait(group) == {"resumed": [jobs[1]["id"]]}
    assert server.peek(group)["context"] == {"run": 7}


def test_a_group_is_handed_over_only_after_its_members_are_read(server, connect):
    requests = []
    client = connect(requests.append)
    jobs = jobs_of(client, 2)
    for job in jobs:
        server.report(job)
    for take in (client.all, lambda jobs: list(client.as_completed(jobs))):
        requests.clear()
        take(jobs)
        reads = [it.url for it in requests if it.method == "GET" and "peek" not in it.url.params]
        *members, last = [url.path.rpartition("/")[2] for url in reads]
        assert sorted(members) == sorted(job["id"] for job in jobs)
        assert server.peek({"id": last})["group"]["size"] == 2


def test_as_completed_gives_each_ending_while_the_others_wait(server, client):
    early, earlier, dropped = jobs_of(client, 3)
    elsewhere = client.create("stripe")
    server.report(earlier)
    time.sleep(0.005)  # Endings are dated to the millisecond.
    server.report(early)
    jobs = {"elsewhere": elsewhere, "early": early, "earlier": earlier, "dropped": dropped}
    endings = client.as_completed({**jobs, "twice": elsewhere})
    assert [next(endings)[0], next(endings)[0]] == ["earlier", "early"]

    client.cancel(dropped)
    key, result = next(endings)
    assert (key, type(result.error)) == ("dropped", hookwait.WebhookWaiterCancelledError)

    server.report(elsewhere, n=1)
    rest = [(key, result.unwrap()["event"]["n"]) for key, result in endings]
    assert rest == [("elsewhere", 1), ("twice", 1)]


def test_as_completed_holds_one_request_until_the_next_ending(server, connect):
    jobs = [server.api("POST", f"/endpoints/{id}/waiters", {}) for id in ("jobs", "stripe", "jobs")]
    held = []

    def on_request(request):
        if "wait" in request.url.params:
            held.append(request.url.params["wait"])
            threading.Timer(0.05, server.report, [jobs[-len(held)]]).start()

    assert [key for key, _ in connect(on_request).as_completed(jobs)] == [2, 1, 0]
    assert held == ["25000ms"] * 3


def test_an_id_in_capitals_is_the_same_member(server, client):
    [job] = jobs_of(client, 1)
    server.report(job, n=1)
    assert [it["event"]["n"] for it in client.all([job["id"].upper(), job])] == [1, 1]


def test_as_completed_can_be_left_and_begun_again(server, client):
    jobs = jobs_of(client, 2)
    server.report(jobs[1])
    endings = client.as_completed(jobs, for_=0.1)
    assert next(endings)[0] == 1
    with pytest.raises(hookwait.StillWaitingError):
        next(endings)
    server.report(jobs[0])
    assert [(key, result.ok) for key, result in client.as_completed(jobs)] == [(1, True), (0, True)]

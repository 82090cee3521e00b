import json
import sqlite3
from contextlib import closing

from support.deployment import eventually, unique


def test_checkout(server, example):
    order = unique()
    checkout = example("checkout.py", order)
    assert checkout.stdout.readline() == "Charge the card now\n"
    server.pay(order)
    assert (checkout.stdout.read(), checkout.wait()) == (f"Paid by pi_{order}\n", 0)


def test_the_route_takes_its_callback_and_refuses_an_unsigned_one(server, example):
    order = unique()
    route = example("resume_route.py", order)
    url = route.stdout.readline().split()[-1]
    assert server.http.post(url, json={"ok": True}).status_code == 401
    server.pay(order)
    assert route.stdout.readline() == f"{order} waiter.resumed\n"


def test_the_pipeline_is_killed_and_still_ends_with_all_twenty_results(
    server, receiver, example, tmp_path
):
    """Nothing can reach the pipeline, which opens no port. `receiver` stands in for Replicate."""
    secret = "whsec_cmVwbGljYXRlLXN0YW5kLWlu"
    server.api("PUT", "/endpoints/replicate", {"source": "replicate", "secret": secret})
    batch, env = unique(), {"REPLICATE_MOCK_URL": receiver.url, "REPLICATE_API_TOKEN": "test"}

    def report(jobs, status):
        for job in jobs:
            event = {"status": status, "output": [f"image of {job['input']['prompt']}"]}
            request = {"secret": secret, "url": job["webhook"], "body": json.dumps(event)}
            signed = server.api("POST", "/endpoints/replicate/sign", request)
            sent = server.http.post(
                signed["url"], headers=signed["headers"], content=signed["body"]
            )
            assert sent.is_success

    def count(table):
        with closing(sqlite3.connect(tmp_path / f"{batch}.sqlite")) as database:
            return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]

    first = example("pipeline.py", batch, **env)
    jobs = [json.loads(receiver.next()[0]) for _ in range(20)]
    report(jobs[:2], "processing")
    report(jobs[:5], "succeeded")
    eventually(lambda: (count("started"), count("results")) == (20, 5))
    report(jobs[5:8], "succeeded")
    first.kill()
    first.wait()

    report(jobs[8:17], "succeeded")
    second = example("pipeline.py", batch, **env)
    eventually(lambda: count("results") == 17)
    report(jobs[17:], "succeeded")

    printed, _ = second.communicate()
    prompts = {job["input"]["prompt"] for job in jobs}
    assert (len(prompts), second.returncode) == (20, 0)
    assert sorted(printed.splitlines()) == sorted(f"{it}\timage of {it}" for it in prompts)
    assert receiver.requests.empty(), "A job was started twice"


def test_langgraph_is_killed_mid_wait_and_resumed_once(server, receiver, example):
    order = unique()
    first = example("langgraph_checkout.py", order)
    assert first.stdout.readline() == f"{order} Waiting\n"
    assert order.encode() in receiver.next()[0]
    first.kill()
    first.wait()

    [waiter] = server.api("GET", f"/deliveries/{server.pay(order)}")["waiterIds"]
    second = example("langgraph_checkout.py")
    assert second.stdout.readline() == f"{order} Paid by pi_{order}\n"
    eventually(lambda: server.peek({"id": waiter})["callbacks"][0]["status"] == "accepted")
    server.api("POST", f"/waiters/{waiter}/redeliver")
    assert second.stdout.readline() == f"{order} Paid by pi_{order}\n"
    assert receiver.requests.empty(), "It charged twice"

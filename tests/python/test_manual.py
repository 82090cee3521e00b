"""Runs the fragments of docs/python.md, given the names that each takes for granted."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import hookwait
from support.deployment import ROOT, eventually

PAGE = (ROOT / "docs/python.md").read_text()
FOR, GROUPS, STREAMS, LISTENING = re.findall(r"^```python\n(.*?)^```$", PAGE, re.M | re.S)


@pytest.fixture
def webhooks(server):
    with hookwait.Client(url=server.url, api_key=server.key) as client:
        yield client


@pytest.fixture
def finished(server, webhooks):
    def finished(status, **fields):
        job = webhooks.create("jobs", **fields)
        server.report(job, status=status)
        return job

    return finished


def test_waiting_for_a_while(webhooks, finished):
    names = {"hookwait": hookwait, "webhooks": webhooks, "paid": finished("paid")}
    exec(FOR, names)
    assert names["output"]["event"]["status"] == "paid"


def test_groups(server, webhooks, finished, capsys):
    waiters = {"paid": finished("paid"), "failed": webhooks.create("jobs")}
    exec(GROUPS, {"webhooks": webhooks, "jobs": [finished("done")], **waiters})
    assert re.fullmatch(r"0 \{.*'status': 'done'\}\n", capsys.readouterr().out)
    assert server.peek(waiters["failed"])["status"] == "cancelled"


def test_streams(server, webhooks, capsys):
    def start_job(url):
        for status in ["processing", "succeeded"]:
            server.send({"status": status}, url)

    exec(STREAMS, {"webhooks": webhooks, "start_job": start_job})
    assert capsys.readouterr().out == "1 processing\n2 succeeded\n"


def test_listening(webhooks, finished):
    saved = {}
    names = {"hookwait": hookwait, "webhooks": webhooks, "save_result": saved.__setitem__}
    finished("done", resume={"relay": "worker"}, context="job-1")
    with ThreadPoolExecutor() as threads:
        running = threads.submit(exec, LISTENING, names)
        try:
            eventually(lambda: saved)
        finally:
            eventually(lambda: names.get("listener")).stop()
        running.result()
    assert saved["job-1"].unwrap()["event"]["status"] == "done"

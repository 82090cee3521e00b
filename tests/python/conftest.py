import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from hookwait import _run
from support import clients
from support.deployment import ROOT, Deployment
from support.receiver import Receiver

pytest.register_assert_rewrite("support.conformance")
os.environ["no_proxy"] = "127.0.0.1"


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="session")
def batches():
    """The route of the orchestrator "batched"."""
    with Receiver() as receiver:
        yield receiver


@pytest.fixture(scope="session")
def server(batches):
    server = Deployment(
        ORCHESTRATORS={"batched": {"type": "http", "url": batches.url, "batch": True}}
    )
    yield server
    server.stop()


@pytest.fixture(scope="module")
def crowd(server):
    """More ended waiters than a step takes, and their values. One is too large for a step."""

    def finished(n):
        job = server.api("POST", "/endpoints/jobs/waiters", {})
        server.report(job, value=[n, "x" * (300_000 if n == 7 else 0)])
        return job["id"]

    values = list(range(_run._IDS_IN_A_STEP + 20))
    with ThreadPoolExecutor(6) as threads:
        return list(threads.map(finished, values)), values


@pytest.fixture(params=[clients.blocking, clients.asynchronous])
def connect(request, server, monkeypatch):
    """Makes a client of each kind in turn. Its hooks see every request and response."""
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    with ExitStack() as stack:

        def connect(on_request=lambda _: None, on_response=lambda _: None, **settings):
            client, close = request.param(on_request, on_response, **settings)
            stack.callback(close)
            return client

        yield connect


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def meanwhile(connect):
    """Makes a client, and runs `action` in another thread once it has begun a long poll."""
    polling = threading.Event()
    actions = []

    def on_request(request):
        if "wait" in request.url.params:
            polling.set()

    def meanwhile(action):
        actions.append(threads.submit(lambda: polling.wait(30) and action()))
        return connect(on_request)

    with ThreadPoolExecutor() as threads:
        yield meanwhile
    for action in actions:
        action.result()


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("hookwait._http.RETRY_DELAYS", (0.01,) * 5)


@pytest.fixture
def example(server, receiver, tmp_path):
    """Starts a file of examples/python."""
    with ExitStack() as stack:

        def start(name, *args, **env):
            command = [sys.executable, ROOT / "examples/python" / name, *args]
            env = server.child_env(STRIPE_MOCK_URL=receiver.url, STRIPE_SECRET_KEY="test", **env)
            process = subprocess.Popen(
                command, cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield start

import asyncio
import json
import queue
import threading
from contextlib import contextmanager

import pytest
from websockets.sync.server import serve

import hookwait
from support.deployment import eventually, unique


@pytest.fixture
def relay():
    return unique()


@pytest.fixture
def taken():
    return queue.Queue()


def callback_of(server, waiter):
    return server.peek(waiter)["callbacks"][0]


def test_a_listener_catches_up_and_then_takes_what_comes(server, client, connect, relay, taken):
    before, during = (client.create("jobs", resume={"relay": relay, "path": "/a?b"}) for _ in "ab")
    server.report(before, big=2**70)
    key = server.api("POST", "/keys", {"name": relay, "role": "listen", "relay": relay})["key"]
    with connect(api_key=key, callback_secret="").listen(relay, taken.put):
        first = taken.get(timeout=30)
        # Several frames long.
        server.report(during, text="é" * 200_000)
        second = taken.get(timeout=30)
    assert (first.id, first.type) == (callback_of(server, before)["id"], "waiter.resumed")
    assert (first.waiters[0]["waiterId"], first.path) == (before["id"], "/a?b")
    assert first.result.unwrap()["event"]["big"] == 2**70
    assert second.result.unwrap()["event"]["text"] == "é" * 200_000
    eventually(lambda: callback_of(server, during)["status"] == "accepted")


def test_a_callback_whose_handler_raised_comes_again(server, client, relay, caplog):
    attempts = []

    def fail_once(callback):
        attempts.append(callback)
        if len(attempts) == 1:
            raise TimeoutError("The database is busy")
        listener.stop()

    job = client.create("jobs", resume={"relay": relay, "omitEvent": True})
    with client.listen(relay, fail_once) as listener:
        server.report(job, n=1)
        listener.wait()
    assert attempts[0] == attempts[1]
    assert attempts[1].result.unwrap()["event"]["n"] == 1
    assert "The database is busy" in caplog.text
    eventually(lambda: callback_of(server, job)["status"] == "accepted")


def test_a_listener_outlasts_a_server_that_is_killed(server, client, relay, taken):
    job = client.create("jobs", resume={"relay": relay})
    with client.listen(relay, taken.put):
        server.command("restart")
        server.report(job)
        assert taken.get(timeout=60).waiters[0]["waiterId"] == job["id"]


@pytest.mark.usefixtures("quick_retries")
def test_a_wrong_key_or_url_is_raised_on_entering(connect, receiver, relay, taken):
    with pytest.raises(hookwait.ApiError) as raised, connect(api_key="no").listen(relay, taken.put):
        pass
    assert raised.value.status == 401
    elsewhere = connect(url=receiver.url)
    with pytest.raises(hookwait.ApiConnectionError), elsewhere.listen(relay, taken.put):
        pass


def test_blocking_handlers_run_side_by_side(server, relay):
    together = threading.Barrier(4)
    with hookwait.Client(server.url, server.key) as client:
        with client.listen(relay, lambda _: together.wait(30)):
            for _ in range(3):
                client.cancel(client.create("jobs", resume={"relay": relay}))
            together.wait(30)
        assert not together.broken


def test_async_handlers_run_side_by_side_and_finish_before_the_block_is_left(server, relay):
    finished = []

    async def run():
        together = asyncio.Barrier(4)

        async def handle(callback):
            await together.wait()
            await asyncio.sleep(0.05)
            finished.append(callback.waiters[0]["waiterId"])

        client = hookwait.AsyncClient(server.url, server.key)
        async with client, client.listen(relay, handle):
            for _ in range(3):
                await client.cancel(await client.create("jobs", resume={"relay": relay}))
            await together.wait()

    asyncio.run(run())
    assert len(finished) == 3
    eventually(
        lambda: all(callback_of(server, {"id": id})["status"] == "accepted" for id in finished)
    )


def test_the_blocking_client_never_accepts_for_a_coroutine_that_it_cannot_run(server, relay):
    async def handle(_):
        pass

    with hookwait.Client(server.url, server.key) as client:
        with pytest.raises(TypeError, match="needs AsyncClient"):
            client.listen(relay, handle)
        job = client.create("jobs", resume={"relay": relay})
        with client.listen(relay, lambda callback: handle(callback)):
            client.cancel(job)
            eventually(lambda: "500" in (callback_of(server, job)["lastError"] or ""))


@contextmanager
def scripted(script):
    """A relay that `script` plays, for what the real one would take many seconds to do."""
    with serve(script, "127.0.0.1", 0, subprotocols=["hookwait.v1"]) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.socket.getsockname()[1]}"


def test_a_silent_connection_is_replaced_and_a_later_refusal_is_raised(connect, taken):
    paths, heard = [], []

    def script(socket):
        paths.append(socket.request.path)
        socket.send(json.dumps({"type": "ready", "pingMs": 20}))
        if len(paths) == 1:
            heard.append(socket.recv())
        else:
            error = {"type": "error", "status": 401, "code": "unauthorized", "message": "Deleted"}
            socket.send(json.dumps(error))
        eventually(lambda: socket.close_code)

    with (
        scripted(script) as url,
        pytest.raises(hookwait.ApiError, match="Deleted"),
        connect(url=url).listen("laptop", taken.put) as listener,
    ):
        listener.wait()
    assert (heard, paths[1:]) == (["ping"], paths[:1])


def test_a_slow_handler_and_an_engines_call_are_answered_as_failures(server, caplog):
    answers, release = queue.Queue(), threading.Event()

    def script(socket):
        socket.send(json.dumps({"type": "ready", "pingMs": 20_000}))
        socket.send(json.dumps({"type": "new"}))
        callback = b'{"type":"x","ok":true,"output":{}}'
        for path, body, ms in (
            ("", b'{"input":[]}', 30_000),
            ("/restate/awakeables/sign_1/resolve", callback, 30_000),
            ("", callback, 50),
        ):
            call = {"type": "call", "id": "1", "path": path, "headers": {}}
            call |= {"size": len(body), "timeoutMs": ms}
            for frame in (json.dumps(call), body[:5], "pong", body[5:]):
                socket.send(frame)
            answers.put(json.loads(socket.recv()))
        eventually(lambda: socket.close_code)

    with (
        scripted(script) as url,
        hookwait.Client(url, server.key) as client,
        client.listen("laptop", lambda _: release.wait(30)),
    ):
        assert [answers.get(timeout=30)["status"] for _ in range(2)] == [500, 500]
        assert answers.get(timeout=30)["error"] == "timeout"
        release.set()
    assert "hookwait listen" in caplog.text

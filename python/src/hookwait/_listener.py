"""Takes a relay's callbacks in this process, over a connection that it opens and keeps open."""

import asyncio
import logging
import re
import time
import uuid
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Self, TypeAlias

from anyio.from_thread import start_blocking_portal

from . import _http
from ._callbacks import VerifiedCallback, read_callback
from ._errors import HookwaitError, is_transient
from ._http import HttpApi, jittered
from ._json import loads
from ._relay import Call, Connection

Handler: TypeAlias = Callable[[VerifiedCallback], object]

_log = logging.getLogger("hookwait")

_FIRST_RECONNECT = 0.25
_LONGEST_RECONNECT = 2.0
# About as many calls as a relay has out at once.
_HANDLER_THREADS = 100
# Restate's call has a callback's own body, so only its path tells it from one.
_RESTATE_PATH = re.compile(r"/restate/awakeables/[^/?]+/resolve(\?|$)")


class AsyncListener:
    """Listens from when its `async with` is entered until that is left."""

    def __init__(self, api: HttpApi, relay: str, take: Callable[[Call], Awaitable[None]]) -> None:
        self._settings = api.settings
        self._relay = relay
        self._take = take

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self._connected = self._loop.create_future()
        self._stopping = self._loop.create_future()
        self._in_hand: set[asyncio.Task[None]] = set()
        self._running = asyncio.create_task(self._run())
        try:
            await asyncio.wait([self._connected, self._running], return_when="FIRST_COMPLETED")
        except BaseException:
            self._stop()
            raise
        if self._running.done():
            self._running.result()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._stop()
        await self.wait()

    async def wait(self) -> None:
        """Waits until `stop` has been called, or raises the refusal that ended the listener."""
        await asyncio.shield(self._running)

    def stop(self) -> None:
        """Answers the callbacks in hand, and disconnects. A handler or any thread may call it."""
        # The loop has closed if the listener ended long ago.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(self._stop)

    def _stop(self) -> None:
        if not self._stopping.done():
            self._stopping.set_result(None)

    async def _run(self) -> None:
        listening = asyncio.create_task(self._stay_connected())
        try:
            await asyncio.wait([listening, self._stopping], return_when="FIRST_COMPLETED")
            await asyncio.gather(*self._in_hand)
        finally:
            listening.cancel()
            with suppress(asyncio.CancelledError):
                await listening

    async def _stay_connected(self) -> None:
        id, delay, is_down = uuid.uuid4().hex, _FIRST_RECONNECT, False
        # At first it tries only as long as a request does, so that a wrong URL is an error.
        give_up_at = time.monotonic() + sum(_http.RETRY_DELAYS)
        while True:
            try:
                async with Connection(self._settings, self._relay, id) as connection:
                    delay, is_down = _FIRST_RECONNECT, False
                    if not self._connected.done():
                        self._connected.set_result(None)
                    await self._take_calls(connection)
            except HookwaitError as error:
                has_given_up = not self._connected.done() and time.monotonic() > give_up_at
                if has_given_up or not is_transient(error):
                    raise
                if not is_down:
                    _log.warning("%s. Still trying.", error)
                is_down = True
            await asyncio.sleep(jittered(delay))
            delay = min(2 * delay, _LONGEST_RECONNECT)

    async def _take_calls(self, connection: Connection) -> None:
        while True:
            call = await connection.next_call()
            # One that is left unanswered goes again when the connection closes.
            if not self._stopping.done():
                task = asyncio.create_task(self._answer(connection, call))
                self._in_hand.add(task)
                task.add_done_callback(self._in_hand.discard)

    async def _answer(self, connection: Connection, call: Call) -> None:
        limit = asyncio.timeout(call.seconds_to_answer)
        try:
            async with limit:
                await self._take(call)
        except Exception:
            if limit.expired():
                _log.error("The callback %s took too long, and will come again", call.callback_id)
                await connection.answer(call, error="timeout")
            else:
                _log.exception("The callback %s failed, and will come again", call.callback_id)
                await connection.answer(call, status=500)
        else:
            await connection.answer(call, status=204)


class Listener:
    """Listens in a thread of its own, from when its `with` is entered until that is left."""

    def __init__(self, api: HttpApi, relay: str, handle: Callable[[Call], None]) -> None:
        async def take(call: Call) -> None:
            await asyncio.wrap_future(self._threads.submit(handle, call))

        self._listener = AsyncListener(api, relay, take)

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._threads = ThreadPoolExecutor(_HANDLER_THREADS, "hookwait-handler")
            stack.callback(self._threads.shutdown, wait=False)
            self._portal = stack.enter_context(start_blocking_portal())
            stack.enter_context(self._portal.wrap_async_context_manager(self._listener))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def wait(self) -> None:
        """Blocks until `stop` has been called, or raises the refusal that ended the listener."""
        self._portal.call(self._listener.wait)

    def stop(self) -> None:
        """Answers the callbacks in hand, and disconnects. A handler or any thread may call it."""
        self._listener.stop()


async def callback_of(api: HttpApi, call: Call) -> VerifiedCallback:
    """No signature is checked, since the call came over this process's own connection."""
    message = loads(call.body)
    if "ok" not in message or _RESTATE_PATH.search(call.path):
        raise ValueError("This call is for an engine's own API. Use `hookwait listen` for it")
    return replace(await read_callback(api, call.callback_id, message), path=call.path)

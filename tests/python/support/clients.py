"""Lets one test drive either client."""

import asyncio
import inspect
import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx

import hookwait


def blocking(on_request, on_response, **settings):
    http = httpx.Client(event_hooks={"request": [on_request], "response": [on_response]})
    return hookwait.Client(http=http, **settings), http.close


def asynchronous(on_request, on_response, **settings):
    def hook(call):
        async def run(message):
            call(message)

        return [run]

    hooks = {"request": hook(on_request), "response": hook(on_response)}
    http = httpx.AsyncClient(event_hooks=hooks)
    client = OnLoop(hookwait.AsyncClient(http=http, **settings))
    return client, lambda: client.stop(http.aclose())


class OnLoop:
    """An `AsyncClient` on a real event loop in another thread, called as a `Client` is."""

    def __init__(self, client):
        self._client = client
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def __getattr__(self, name):
        def call(*args, **kwargs):
            work = getattr(self._client, name)(*args, **kwargs)
            if isinstance(work, hookwait.AsyncListener):
                return self._listening(work)
            return self._each(work) if inspect.isasyncgen(work) else self._run(work)

        return call

    def stop(self, last):
        self._run(last)
        self._run(self._loop.shutdown_asyncgens())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _run(self, work):
        async def run():
            return await work

        return asyncio.run_coroutine_threadsafe(run(), self._loop).result()

    @contextmanager
    def _listening(self, listener):
        self._run(listener.__aenter__())
        try:
            yield SimpleNamespace(stop=listener.stop, wait=lambda: self._run(listener.wait()))
        finally:
            self._run(listener.__aexit__())

    def _each(self, items):
        while (item := self._run(anext(items, None))) is not None:
            yield item

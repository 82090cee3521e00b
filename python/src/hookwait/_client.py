"""The blocking client: `AsyncClient`'s calls, run to their ends with blocking I/O."""

import inspect
from typing import Self

import httpx

from ._async_client import AsyncClient
from ._blocking_waiters import Waiters, blocking
from ._http import HttpApi
from ._io import BlockingIo, finish
from ._listener import Handler, Listener, callback_of
from ._relay import Call
from ._settings import Settings

_NEEDS_ASYNC = "An async handler needs AsyncClient.listen"


class Client(Waiters):
    """A blocking client of one deployment. Threads can share it.

    The defaults are HOOKWAIT_URL, HOOKWAIT_API_KEY and HOOKWAIT_CALLBACK_SECRET in the environment.
    An `http` client that you pass is yours to close.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        callback_secret: str | None = None,
        http: httpx.Client | None = None,
    ) -> None:
        self._api = HttpApi(Settings(url, api_key, callback_secret), BlockingIo(http))
        super().__init__(AsyncClient._over(self._api))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    close = blocking(AsyncClient.close)
    verify_callback = blocking(AsyncClient.verify_callback)
    verify_alert = blocking(AsyncClient.verify_alert)

    def listen(self, relay: str, handler: Handler) -> Listener:
        """Hands a relay's callbacks to `handler`, each in a thread, inside a `with`.

        If the handler raises, or takes over ten seconds, its callback comes again.
        """

        def handle(call: Call) -> None:
            returned = handler(finish(callback_of(self._api, call)))
            # Nothing would run it, and the callback would be accepted and lost.
            if inspect.iscoroutine(returned):
                returned.close()
                raise TypeError(_NEEDS_ASYNC)

        if inspect.iscoroutinefunction(handler):
            raise TypeError(_NEEDS_ASYNC)
        return Listener(self._api, relay, handle)

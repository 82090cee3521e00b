"""The blocking client: `AsyncClient`'s calls, run to their ends with blocking I/O."""

from typing import Self

import httpx

from ._async_client import AsyncClient
from ._blocking_waiters import Waiters, blocking, iterating
from ._http import HttpApi
from ._io import BlockingIo
from ._listener import Handler, Listener
from ._settings import Settings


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
    as_completed = iterating(AsyncClient.as_completed)
    verify_callback = blocking(AsyncClient.verify_callback)
    verify_alert = blocking(AsyncClient.verify_alert)

    def listen(self, relay: str, handler: Handler) -> Listener:
        """Hands a relay's callbacks to `handler`, each in a thread, inside a `with`.

        If the handler raises, or takes over ten seconds, its callback comes again.
        """
        return Listener(self._api, relay, handler)

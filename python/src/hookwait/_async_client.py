"""The client for asyncio. `Client` runs these same coroutines with blocking I/O."""

import inspect
from typing import Self

import httpx

from . import _callbacks
from ._callbacks import Headers, VerifiedCallback
from ._http import HttpApi
from ._io import AsyncIo
from ._listener import AsyncListener, Handler, callback_of
from ._relay import Call
from ._settings import Settings
from ._waiters import AsyncWaiters
from .models import Alert


class AsyncClient(AsyncWaiters):
    """A client of one deployment, for asyncio.

    The defaults are HOOKWAIT_URL, HOOKWAIT_API_KEY and HOOKWAIT_CALLBACK_SECRET in the environment.
    An `http` client that you pass is yours to close.
    """

    _api: HttpApi

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        callback_secret: str | None = None,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        super().__init__(HttpApi(Settings(url, api_key, callback_secret), AsyncIo(http)))

    @classmethod
    def _over(cls, api: HttpApi) -> Self:
        client = cls.__new__(cls)
        client._api = api
        return client

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Closes the client's connections. Its waiters stay live."""
        await self._api.io.close()

    async def verify_callback(self, body: bytes | str, headers: Headers) -> VerifiedCallback:
        """Checks a callback's signature and reads its result. `body` is as it arrived.

        Raises `CallbackVerificationError` unless hookwait signed it in the last five minutes.
        """
        return await _callbacks.verify_callback(self._api, body, headers)

    async def verify_alert(self, body: bytes | str, headers: Headers) -> Alert:
        """As `verify_callback`, for what ALERT_URL is sent."""
        return _callbacks.verify_alert(self._api, body, headers)

    def listen(self, relay: str, handler: Handler) -> AsyncListener:
        """Hands a relay's callbacks to `handler`, each in a task, inside an `async with`.

        If the handler raises, or takes over ten seconds, its callback comes again.
        """

        async def take(call: Call) -> None:
            returned = handler(await callback_of(self._api, call))
            if inspect.isawaitable(returned):
                await returned

        return AsyncListener(self._api, relay, take)

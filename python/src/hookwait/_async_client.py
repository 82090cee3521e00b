"""The client for asyncio. `Client` runs these same coroutines with blocking I/O."""

import inspect
from collections.abc import AsyncGenerator
from functools import partial
from typing import Any, Self

import httpx

from . import _callbacks
from ._callbacks import Headers, VerifiedCallback
from ._http import HttpApi
from ._input import Duration, Members, ids_by_key, limit_of
from ._io import AsyncIo
from ._listener import AsyncListener, Handler, callback_of
from ._relay import Call
from ._results import Result
from ._settings import Settings
from ._waiters import AsyncWaiters, ending_of
from .models import Alert, Member, Waiter

# A held read ends when the group does, and not when one member does.
_MEMBERS_HOLD = 1.0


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

    async def as_completed(
        self, waiters: Members, *, for_: Duration | None = None
    ) -> AsyncGenerator[tuple[Any, Result], None]:
        """Each member's key or index and its result, as it ends. It cancels none of them."""
        limit, ids = limit_of(for_), ids_by_key(waiters)
        if not ids:
            return
        keys: dict[str, list[Any]] = {}
        for key, id in ids.items():
            keys.setdefault(id, []).append(key)

        def ended(group: Waiter) -> list[Member]:
            members = group.get("members", [])
            return [it for it in members if it["id"] in keys and it["status"] != "waiting"]

        # The group keeps every result until it is handed over, for a loop that has to start again.
        group = await self.group(ids, "settled", rest="keep")
        watch = await self._api.watch(group["id"], limit, peek="true")
        api, seen = watch.api, watch.first
        while keys:
            if not ended(seen):
                seen = await watch.poll(
                    lambda wait: api.read(group["id"], wait=wait, peek="true"),
                    lambda group: bool(ended(group)),
                    _MEMBERS_HOLD,
                )
            endings = await api.map(partial(ending_of, api), ended(seen))
            for _, id, result in sorted(endings, key=lambda ending: ending[0]):
                for key in keys.pop(id):
                    yield key, result
        await api.hand_over(group["id"])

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

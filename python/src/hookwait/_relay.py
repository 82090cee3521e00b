"""One connection to a relay: the wire protocol that docs/relays.md describes."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import httpx
from websockets import ConnectionClosed, Subprotocol, WebSocketException
from websockets.asyncio.client import ClientConnection, connect

from ._errors import ApiConnectionError, refusal
from ._input import segment
from ._settings import Settings


@dataclass(frozen=True)
class Call:
    """One attempt of a callback."""

    id: str
    callback_id: str
    path: str
    body: bytes
    seconds_to_answer: float


class _ConnectWithoutRedirects(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        return exc


class Connection:
    """Raises `ApiError` when hookwait refuses it, and `ApiConnectionError` when it is lost."""

    def __init__(self, settings: Settings, relay: str, listener_id: str) -> None:
        self._base = settings.api_url
        self._url = f"ws{self._base.removeprefix('http')}/relays/{segment(relay)}/listen"
        self._url += f"?listener={listener_id}"
        self._headers = settings.authorization
        self._has_heard = True

    async def __aenter__(self) -> Self:
        try:
            self._socket: ClientConnection = await _ConnectWithoutRedirects(
                self._url,
                additional_headers=self._headers,
                subprotocols=[Subprotocol("hookwait.v1")],
                # The same authorities as requests have.
                ssl=httpx.create_ssl_context() if self._url.startswith("wss") else None,
                # The server counts only the protocol's own pings.
                ping_interval=None,
                close_timeout=2,
            )
        except (OSError, EOFError, WebSocketException) as cause:
            raise self._lost(cause) from cause
        try:
            ready = await asyncio.wait_for(self._next("ready"), 10)
        except BaseException as error:
            self._socket.transport.abort()
            if isinstance(error, TimeoutError):
                raise self._lost(error) from error
            raise
        self._pinging = asyncio.create_task(self._ping(ready["pingMs"] / 1000))
        return self

    async def __aexit__(self, *_: object) -> None:
        self._pinging.cancel()
        await self._socket.close()

    async def next_call(self) -> Call:
        head = await self._next("call")
        body = bytearray()
        while len(body) < head["size"]:
            if isinstance(frame := await self._frame(), bytes):
                body += frame
        callback_id = head["headers"].get("webhook-id", "")
        return Call(head["id"], callback_id, head["path"], bytes(body), head["timeoutMs"] / 1000)

    async def answer(self, call: Call, **answer: object) -> None:
        """If the connection has gone, the server repeats the call anyway."""
        with suppress(ConnectionClosed):
            await self._socket.send(json.dumps({"type": "answer", "id": call.id, **answer}))

    async def _next(self, type: str) -> Any:
        while True:
            frame = await self._frame()
            if isinstance(frame, dict) and frame.get("type") == type:
                return frame

    async def _frame(self) -> object:
        try:
            frame = await self._socket.recv()
        except ConnectionClosed as cause:
            raise self._lost(cause) from cause
        self._has_heard = True
        if isinstance(frame, bytes) or not frame.startswith("{"):
            return frame
        message = json.loads(frame)
        if message.get("type") == "error":
            raise refusal(message["message"], message["status"], message.get("code"))
        return message

    async def _ping(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
        with suppress(ConnectionClosed):
            while self._has_heard:
                self._has_heard = False
                await self._socket.send("ping")
                await asyncio.sleep(seconds)
        # A dead connection would never finish a close handshake.
        self._socket.transport.abort()

    def _lost(self, cause: BaseException) -> ApiConnectionError:
        return ApiConnectionError(f"Could not listen to hookwait at {self._base}: {cause!r}")

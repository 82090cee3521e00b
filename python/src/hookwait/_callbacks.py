"""Verifies and reads a callback, which is signed as Standard Webhooks specifies."""

import base64
import hmac
import re
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol, cast

from ._errors import CallbackVerificationError, event_erased, wait_error
from ._http import HttpApi
from ._input import segment
from ._json import loads
from ._results import Result, result_of
from .models import Alert, CallbackType, CallbackWaiter, Output

# Each attempt is signed anew, so an older signature is a replay.
_TOLERANCE_SECONDS = 300


class Headers(Protocol):
    """A request's headers, as any web framework has them."""

    def items(self) -> Iterable[tuple[str, str]]: ...


@dataclass(frozen=True)
class VerifiedCallback:
    """What a callback says, once it is known to come from hookwait."""

    id: str
    """The same on every attempt of this callback."""
    type: CallbackType
    waiters: list[CallbackWaiter]
    """One, up to 500 in a batch, or none in a subscriber's callback. They share the result."""
    subscriber_id: str | None
    result: Result
    path: str = ""
    """For a listener: the `path` of the relay target, if it has one."""


async def verify_callback(api: HttpApi, body: bytes | str, headers: Headers) -> VerifiedCallback:
    id, message = _signed(api.settings.signing_key, body, headers)
    if message["type"] == "alert":
        raise CallbackVerificationError("This is an alert, not a callback")
    return await read_callback(api, id, message)


async def read_callback(api: HttpApi, id: str, message: Any) -> VerifiedCallback:
    """Reads a body that is known to come from hookwait."""
    waiters: list[CallbackWaiter] = message.get("waiters", [])
    if "waiterId" in message and "waiters" not in message:  # A probe has both.
        fields = message.keys() & CallbackWaiter.__annotations__.keys()
        waiters = [cast(CallbackWaiter, {field: message[field] for field in fields})]
    if not message["ok"]:
        result = Result(error=wait_error(message["error"]))
    elif message.get("eventOmitted"):
        result = await _with_event(api, message["output"], message["type"], waiters)
    else:
        result = Result(message["output"])
    return VerifiedCallback(id, message["type"], waiters, message.get("subscriberId"), result)


def verify_alert(api: HttpApi, body: bytes | str, headers: Headers) -> Alert:
    _, message = _signed(api.settings.signing_key, body, headers)
    if message["type"] != "alert":
        raise CallbackVerificationError("This is a callback, not an alert")
    return cast(Alert, message)


def _signed(key: bytes, body: bytes | str, headers: Headers) -> tuple[str, Any]:
    if not isinstance(body, bytes | bytearray | str):
        raise TypeError("Pass the raw body, as bytes or text, and not parsed JSON")
    id, timestamp, signatures = (
        _header(headers, f"webhook-{name}") for name in ("id", "timestamp", "signature")
    )
    is_time = re.fullmatch("[0-9]{1,15}", timestamp)
    if not is_time or abs(time.time() - int(timestamp)) > _TOLERANCE_SECONDS:
        raise CallbackVerificationError("webhook-timestamp is not within five minutes of now")
    digest = hmac.digest(key, _bytes(f"{id}.{timestamp}.") + _bytes(body), "sha256")
    expected = b"v1," + base64.b64encode(digest)
    if not any(hmac.compare_digest(expected, each) for each in _bytes(signatures).split()):
        raise CallbackVerificationError("No signature matches the body and the callback secret")
    return id, loads(body)


def _header(headers: Headers, name: str) -> str:
    values = [value for key, value in headers.items() if key.lower() == name and value]
    if not values:
        raise CallbackVerificationError(f"The request has no {name} header")
    return " ".join(values)


def _bytes(text: bytes | str) -> bytes:
    return text.encode(errors="surrogatepass") if isinstance(text, str) else text


async def _with_event(
    api: HttpApi, output: Output, type: CallbackType, waiters: list[CallbackWaiter]
) -> Result:
    if not waiters:
        delivery = await api.request("GET", f"/deliveries/{segment(output['deliveryId'])}")
        return Result({**output, "event": delivery["event"]})
    # The waiter key can read a waiter, but not a delivery.
    id, n = waiters[0]["waiterId"], waiters[0].get("n", 0)
    if type != "waiter.event":
        return result_of(await api.read(id))
    found = (await api.events(id, n - 1))["data"]
    if not found or "eventErased" in found[0]:
        raise event_erased(f"Event {n} of {id}")
    return Result({**output, "event": found[0]["event"]})

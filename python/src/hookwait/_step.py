"""The I/O half of every adapter: one request, made inside an engine's step.

What goes in and comes out is small plain data, which any engine can store. JSON stays text, so that
no engine rounds its numbers.
"""

import hashlib
import time
from typing import Any, NotRequired, TypedDict

from ._errors import ApiError, is_transient
from ._http import HttpApi
from ._json import dumps

# At most 512 KiB once escaped, which is the size at which Temporal begins to warn.
PART_LENGTH = 256 * 1024


class Step(TypedDict):
    method: str
    path: str
    content: str | None
    query: dict[str, str]
    offset: int | None
    """Where in the answer's text to begin. None if the answer does not matter."""


class Outcome(TypedDict):
    now: float
    """A run has no other clock."""
    refusal: NotRequired[list[Any]]
    """An `ApiError`'s arguments. As a value, no engine retries it or strips its fields."""
    text: NotRequired[str]
    has_more: NotRequired[bool]
    digest: NotRequired[str]
    """Of the whole text, to show that its parts belong together."""


async def perform(api: HttpApi, step: Step) -> Outcome:
    """Raises only what is worth retrying."""
    method, path, query, offset = step["method"], step["path"], step["query"], step["offset"]
    if offset is None:
        await api.touch(path, **query)
        return {"now": time.time()}
    try:
        # Only a peek, since hookwait must keep a result until its last part has been read.
        peek = {"peek": "true"} if method == "GET" else {}
        answer = await api.attempt(method, path, step["content"], query | peek)
    except ApiError as error:
        # Once a waiter exists the run may have taken a payment, so it outlasts what an operator
        # can mend: a key rotated too early, or a proxy in hookwait's place.
        can_be_mended = error.status == 401 or error.code is None
        if is_transient(error) or (can_be_mended and not path.startswith("/endpoints/")):
            raise
        return {"now": time.time(), "refusal": list(error.args)}

    whole = _steady_text(answer, method)
    has_more = offset + PART_LENGTH < len(whole)
    if answer.get("result") and method == "GET" and "peek" not in query and not has_more:
        await api.touch(path)
    return {
        "now": time.time(),
        "text": whole[offset : offset + PART_LENGTH],
        "has_more": has_more,
        "digest": hashlib.sha256(whole.encode()).hexdigest()[:16],
    }


def _steady_text(answer: dict[str, Any], method: str) -> str:
    """The answer, less what a run does not read and what would change between its parts."""
    unread = {"callbacks", "memberOf"} if method == "GET" else {"callbacks", "members", "result"}
    text = dumps({name: value for name, value in answer.items() if name not in unread})
    if len(text) <= PART_LENGTH or "data" not in answer:
        return text
    # A stream's page is cut to the events that fit, or to one. The run asks again for the rest.
    events: list[object] = []
    length = 100
    for event in answer["data"]:
        length += len(dumps(event)) + 1
        if events and length > PART_LENGTH:
            break
        events.append(event)
    return dumps({"data": events, "status": "waiting", "hasMore": True})

"""The I/O half of every adapter: the requests that are made inside one of an engine's steps.

What goes in and comes out is small plain data, which any engine can store. JSON stays text, so that
no engine rounds its numbers.
"""

import hashlib
import time
from typing import Any, NotRequired, TypedDict

from ._errors import ApiError, HookwaitError, is_transient
from ._http import HttpApi
from ._input import segment
from ._io import REQUESTS_AT_ONCE
from ._json import dumps
from ._results import statuses_of

# At most 512 KiB once escaped, which is the size at which Temporal begins to warn.
PART_LENGTH = 256 * 1024
# A step about many waiters begins no request after this, so that its engine does not time it out.
_LONGEST_SECONDS = 15


class Step(TypedDict):
    method: str
    path: str
    content: str | None
    query: dict[str, str]
    offset: int | None
    """Where in the answer's text to begin. None if the answer does not matter."""
    ids: NotRequired[list[str]]
    """Waiters to make the request for, each in place of the `{}` in `path`. The text is then a list
    with an item for as many of them as fit, which may be none."""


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
    if "ids" in step:
        text = await _perform_each(api, step, step["ids"])
        return {"now": time.time(), "text": text}
    answer = await _attempt(api, step, path)
    if "refusal" in answer:
        return {"now": time.time(), "refusal": answer["refusal"]}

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


async def _attempt(api: HttpApi, step: Step, path: str) -> Any:
    """The answer, or else a `refusal`."""
    # Only a peek, since hookwait must keep a result until its last part has been read.
    peek = {"peek": "true"} if step["method"] == "GET" else {}
    try:
        return await api.attempt(step["method"], path, step["content"], step["query"] | peek)
    except ApiError as error:
        # Once a waiter exists the run may have taken a payment, so it outlasts what an operator
        # can mend: a key rotated too early, or a proxy in hookwait's place.
        can_be_mended = error.status == 401 or error.code is None
        if is_transient(error) or (can_be_mended and not path.startswith("/endpoints/")):
            raise
        return {"refusal": list(error.args)}


async def _perform_each(api: HttpApi, step: Step, ids: list[str]) -> str:
    kept = (
        {"refusal", "settledAt", "result"} if step["method"] == "GET" else {"refusal", "settledAt"}
    )
    paths = [step["path"].format(segment(id)) for id in ids]
    items: list[str] = []
    length, stop_at = 1, time.monotonic() + _LONGEST_SECONDS
    while len(items) < len(paths) and length <= PART_LENGTH and time.monotonic() < stop_at:
        few = paths[len(items) : len(items) + REQUESTS_AT_ONCE]
        try:
            answers = await api.io.map(lambda path: _attempt(api, step, path), few)
        except HookwaitError:
            # Among hundreds of requests one may well fail, and a retry would begin them all again.
            if items:
                break
            raise
        taken = []
        for path, answer in zip(few, answers, strict=True):
            item = {name: value for name, value in answer.items() if name in kept}
            length += len(text := dumps(item)) + 1
            if length > PART_LENGTH:
                break
            items.append(text)
            if item.get("result"):
                taken.append(path)
        await api.io.map(api.touch, taken)
    return f"[{','.join(items)}]"


def _steady_text(answer: dict[str, Any], method: str) -> str:
    """The answer, less what a run does not read and what would change between its parts."""
    unread = {"callbacks", "members", "memberOf" if method == "GET" else "result"}
    kept = {name: value for name, value in answer.items() if name not in unread}
    text = dumps(kept | {"statuses": statuses_of(answer)} if "members" in answer else kept)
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

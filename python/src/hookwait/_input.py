"""Turns a caller's arguments into what the API takes. The API checks the rest."""

import math
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any, Literal, TypeAlias
from urllib.parse import quote

from ._errors import invalid
from ._json import ExactFloat
from .models import CreatedWaiter

Duration: TypeAlias = str | float | timedelta
"""Text such as `"1h30m"`, a number of seconds, or a timedelta."""

Match: TypeAlias = Mapping[str, str | int | float | Decimal | bool]
"""Paths, and the value that each must have."""

WaiterRef: TypeAlias = CreatedWaiter | str
"""A waiter or its id."""

Members: TypeAlias = Iterable[WaiterRef] | Mapping[Any, WaiterRef]
"""Waiters to wait for together: a list, or a dict whose keys name them."""

KeyScope: TypeAlias = Literal["run", "global"]
"""Whether a key names the same waiter within one workflow run, or everywhere."""

_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "hr": 3600, "d": 86400, "w": 604800}
_TERM = re.compile(r"([0-9]{1,15})(ms|hr|[smhdw])\s*")


def seconds(name: str, duration: Duration) -> float:
    """The length of a duration. A refusal names the argument `name`."""
    length: object = duration
    if isinstance(duration, timedelta):
        length = duration.total_seconds()
    elif isinstance(duration, str) and duration.strip() and not _TERM.sub("", duration.strip()):
        length = sum(int(count) * _UNIT_SECONDS[unit] for count, unit in _TERM.findall(duration))
    if isinstance(length, bool) or not isinstance(length, int | float) or not 0 <= length < 1e15:
        raise invalid(f'{name} must be seconds, a timedelta or text like "1h30m", not {duration!r}')
    return length


def limit_of(for_: Duration | None) -> float:
    """How many seconds one wait may take."""
    return math.inf if for_ is None else seconds("for_", for_)


def time_text(name: str, time: Duration | datetime | None) -> str | None:
    """A duration or a date, as the API spells it."""
    if time is None or isinstance(time, str):
        return time
    if not isinstance(time, datetime):
        return f"{math.ceil(seconds(name, time) * 1000)}ms"
    if time.utcoffset() is None:
        raise invalid(f"{name} is a datetime with no time zone. Use datetime.now(UTC)")
    return time.astimezone(UTC).isoformat(timespec="milliseconds")


def check_match(match: Match | None) -> None:
    """Refuses a float that may have been rounded already, and would match another's event."""
    for path, value in match.items() if isinstance(match, Mapping) else ():
        if isinstance(value, float) and not isinstance(value, ExactFloat) and abs(value) >= 2**53:
            raise invalid(
                f"match[{path!r}] is {value}, which a float cannot hold exactly. "
                "Pass an int, a Decimal or a string"
            )


def id_of(waiter: WaiterRef) -> str:
    found = waiter.get("id") if isinstance(waiter, Mapping) else waiter
    if not isinstance(found, str):
        raise invalid(f"Expected a waiter or its id, not {type(waiter).__name__}")
    # hookwait takes an id in either case, and gives it back in this one.
    return found.lower()


def ids_by_key(members: Members) -> dict[Any, str]:
    """Each member's id, under its key or its index."""
    is_one_waiter = isinstance(members, Mapping) and isinstance(members.get("isCached"), bool)
    if is_one_waiter or isinstance(members, str) or not isinstance(members, Iterable):
        raise invalid("Pass the waiters as a list, or as a dict whose keys name them")
    entries = members.items() if isinstance(members, Mapping) else enumerate(members)
    return {key: id_of(member) for key, member in entries}


def segment(id: str) -> str:
    """An id as one segment of a path."""
    # URL parsing would resolve the dots, and reach another route.
    if not isinstance(id, str) or id in ("", ".", ".."):
        raise invalid(f"{id!r} is not an id")
    return quote(id, safe="", errors="replace")


def given(**fields: object) -> dict[str, object]:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}

"""How a wait ended, as a caller gets it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple, cast

from ._errors import WaitError, event_erased, wait_error
from .models import CreatedWaiter, Output, Waiter

# Two of the letters that `statuses_of` gives.
WAITING, GONE = "w", "g"


class Group(CreatedWaiter):
    """A created group. It works wherever a waiter does."""

    isGroup: Literal[True]


@dataclass(frozen=True)
class Result:
    """A waiter's output, or else its timeout or cancellation."""

    output: Output | None = None
    error: WaitError | None = None

    @property
    def ok(self) -> bool:
        return self.error is None

    def unwrap(self) -> Output:
        """Gives the output, or raises the error."""
        if self.error:
            raise self.error
        return cast(Output, self.output)


class Winner(NamedTuple):
    """A member that resumed, with its key in a dict or its index in a list."""

    key: Any
    output: Output


def expiry_of(waiter: Waiter) -> float:
    return datetime.fromisoformat(waiter["expiresAt"]).timestamp()


def statuses_of(group: Mapping[str, Any]) -> str:
    """The initial of each member's status, in their order. A step records no more of them."""
    return group.get("statuses") or "".join(member["status"][0] for member in group["members"])


def result_of(waiter: Waiter) -> Result:
    result = waiter["result"]
    if result is None:
        raise ValueError(f"{waiter['id']} has not ended")
    if result["ok"] is False:
        return Result(error=wait_error(result["error"]))
    if "eventErased" in result:
        raise event_erased(f"The event that resumed {waiter['id']}")
    return Result(cast(Output, result["output"]))

"""The client's errors. They have the names of the TypeScript client's, and can be pickled."""

from .models import WaiterError


class HookwaitError(Exception):
    """The base of every error here."""


class ApiError(HookwaitError):
    """The API refused a request, or the client refused to send it.

    `code` is None when the answer came from something in front of hookwait.
    """

    def __init__(
        self, message: str, status: int, code: str | None = None, reason: str | None = None
    ) -> None:
        super().__init__(message, status, code, reason)
        self.message = message
        self.status = status
        self.code = code
        self.reason = reason

    def __str__(self) -> str:
        return self.message


class WebhookWaiterLimitError(ApiError):
    """A waiter was not created, because it would pass the limit that `reason` names."""


class WebhookEndpointNotFoundError(ApiError):
    """The deployment has no endpoint with the given id."""


class WebhookFilterError(ApiError):
    """A filter is not valid. The message says why."""


class ApiConnectionError(HookwaitError):
    """No answer arrived. The request may or may not have taken effect."""


class WaitError(HookwaitError):
    """A waiter ended without an event."""


class WaitpointTimeoutError(WaitError):
    """A waiter's time ran out before any delivery matched."""


class WebhookWaiterCancelledError(WaitError):
    """A waiter was cancelled before any delivery matched."""


class StillWaitingError(HookwaitError):
    """A wait's `for_` has passed. Its waiters are still live, and can be waited for again."""


class CallbackVerificationError(HookwaitError):
    """A request to a callback route did not come from hookwait, or came too long ago."""


_REFUSALS: dict[str | None, type[ApiError]] = {
    "webhook_waiter_limit": WebhookWaiterLimitError,
    "webhook_endpoint_not_found": WebhookEndpointNotFoundError,
    "webhook_filter_invalid": WebhookFilterError,
}


def refusal(message: str, status: int, code: str | None, reason: str | None = None) -> ApiError:
    """The most specific error that a refusal's code has."""
    return _REFUSALS.get(code, ApiError)(message, status, code, reason)


def invalid(message: str) -> ApiError:
    """Bad input that is caught before it is sent, in the form that the API would refuse it."""
    return ApiError(message, 400, "invalid_request")


def event_erased(which: str) -> ApiError:
    """A run must not go on as if its webhook had been empty."""
    return ApiError(f"{which} has been erased", 410, "event_erased")


def still_waiting(id: str) -> StillWaitingError:
    return StillWaitingError(f"{id} is still waiting")


def wait_error(failure: WaiterError) -> WaitError:
    """The error for a waiter that ended without an event."""
    if failure["name"] == "WebhookWaiterCancelledError":
        return WebhookWaiterCancelledError(failure["message"])
    return WaitpointTimeoutError(failure["message"])


def is_transient(error: BaseException) -> bool:
    """Whether the same request could succeed a moment later."""
    if isinstance(error, ApiError):
        return error.status >= 500 or error.status in (408, 409, 429)
    return isinstance(error, ApiConnectionError)

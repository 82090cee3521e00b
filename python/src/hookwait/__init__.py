"""Sleep a run until a verified webhook arrives. `hookwait.models` has the API's types."""

from ._async_client import AsyncClient
from ._blocking_waiters import Waiters
from ._callbacks import VerifiedCallback
from ._client import Client
from ._errors import (
    ApiConnectionError,
    ApiError,
    CallbackVerificationError,
    HookwaitError,
    StillWaitingError,
    WaitError,
    WaitpointTimeoutError,
    WebhookEndpointNotFoundError,
    WebhookFilterError,
    WebhookWaiterCancelledError,
    WebhookWaiterLimitError,
)
from ._json import ExactFloat
from ._listener import AsyncListener, Listener
from ._results import Group, Result, Winner
from ._waiters import AsyncWaiters
from .models import CreatedWaiter, Output, StreamEvent

__all__ = [
    "ApiConnectionError",
    "ApiError",
    "AsyncClient",
    "AsyncListener",
    "AsyncWaiters",
    "CallbackVerificationError",
    "Client",
    "CreatedWaiter",
    "ExactFloat",
    "Group",
    "HookwaitError",
    "Listener",
    "Output",
    "Result",
    "StillWaitingError",
    "StreamEvent",
    "VerifiedCallback",
    "WaitError",
    "Waiters",
    "WaitpointTimeoutError",
    "WebhookEndpointNotFoundError",
    "WebhookFilterError",
    "WebhookWaiterCancelledError",
    "WebhookWaiterLimitError",
    "Winner",
]

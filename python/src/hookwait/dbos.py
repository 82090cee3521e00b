"""Waiters in a DBOS workflow. Install `hookwait[dbos]`."""

import asyncio
import logging
import sys
import uuid
from collections.abc import Callable, Collection, Coroutine, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import Context, ContextVar
from functools import cache
from typing import Any, TypeVar
from urllib.parse import parse_qs, urlencode, urlsplit

from dbos import DBOS, DBOSContextEnsure, StepOptions
from dbos import error as dbos_error

from ._blocking_waiters import Waiters
from ._client import Client
from ._errors import HookwaitError, invalid
from ._input import Duration, segment
from ._io import finish
from ._json import loads
from ._listener import Listener
from ._relay import Call
from ._run import Engine, RunApi, Sleep
from ._step import Outcome, Step, perform
from ._waiters import AsyncWaiters
from .models import Target

__all__ = ["async_webhooks_for", "listen", "webhooks_for"]

T = TypeVar("T")

_RETRIES: StepOptions = {
    "retries_allowed": True,
    "max_attempts": sys.maxsize,
    "max_interval_seconds": 60,
    "should_retry": lambda error: isinstance(error, HookwaitError),
}
_default_client = cache(Client)
_has_turn = ContextVar("hookwait_has_turn", default=False)


def webhooks_for(
    *,
    relay: str | None = None,
    poll: bool | Duration = False,
    client: Client | None = None,
    keep_on_cancel: bool = False,
) -> Waiters:
    """Gives a `def` workflow its waiters. `relay` is one that the app gives to `listen`.

    `keep_on_cancel` leaves a cancelled workflow's waiters live, for `DBOS.resume_workflow`.
    """
    return Waiters(_Dbos(client, keep_on_cancel).waiters(relay, poll))


def async_webhooks_for(
    *,
    relay: str | None = None,
    poll: bool | Duration = False,
    client: Client | None = None,
    keep_on_cancel: bool = False,
) -> AsyncWaiters:
    """The same for an `async def` workflow. Its requests block, in DBOS's threads."""
    return _AsyncDbos(client, keep_on_cancel).waiters(relay, poll)


def listen(relay: str, *, client: Client | None = None) -> Listener:
    """Wakes the workflows that name `relay`, inside a `with`. A `listen` key is enough."""
    return Listener((client or _default_client())._api, relay, _wake)


def _wake(call: Call) -> None:
    query = parse_qs(urlsplit(call.path).query)
    if not query.keys() >= {"workflow", "topic"}:
        raise ValueError("This callback is not for a DBOS workflow. Give it a relay of its own")
    workflow, topic, caller = query["workflow"][0], query["topic"][0], loads(call.body)["waiterId"]
    try:
        DBOS.send(workflow, caller, topic, idempotency_key=call.callback_id)
    except dbos_error.DBOSNonExistentWorkflowError:
        logging.getLogger("hookwait").warning("There is no workflow %r to wake", workflow)


def _topic(wait: str) -> str:
    return f"hookwait.{wait}"


@contextmanager
def _sole_turn() -> Iterator[None]:
    """Refuses every step that another task of this workflow begins meanwhile, ours or the user's.

    DBOS knows a step by its turn. In a recovery, one that overlapped could draw the turn of a
    `recv` that has no record yet, and so be run a second time.
    """
    with DBOSContextEnsure() as context:
        usual: Any = type(context)
        context.__class__ = _reserved(usual)
        _has_turn.set(True)
        try:
            yield
        finally:
            _has_turn.set(False)
            context.__class__ = usual


@cache
def _reserved(usual: Any) -> Any:
    """The class of a workflow's context while a task has the turn. A step counts itself there."""

    def set_attribute(self: Any, name: str, value: Any) -> None:
        is_step = name == "function_id" and value > self.function_id
        is_second_call = name == "__class__" and value is not usual
        if is_second_call or (is_step and not _has_turn.get()):
            raise invalid(
                "A DBOS workflow can do nothing else during a call to hookwait. Await each call in "
                "turn, and wait for several waiters with any, all or as_completed"
            )
        usual.__setattr__(self, name, value)

    return type(usual.__name__, (usual,), {"__setattr__": set_attribute})


class _Dbos(Engine):
    def __init__(self, client: Client | None, keep_on_cancel: bool) -> None:
        super().__init__()
        if DBOS.workflow_id is None or DBOS.step_id is not None:
            raise invalid("Call webhooks_for in a DBOS workflow, and not in one of its steps")
        self._id = DBOS.workflow_id
        self._api = (client or _default_client())._api
        self._keep_on_cancel = keep_on_cancel
        self._scope: str | None = None

    def waiters(self, relay: str | None, poll: bool | Duration) -> AsyncWaiters:
        if not relay and poll is False:
            raise invalid(
                "webhooks_for needs `relay`, one that your app listens to, or `poll=True`"
            )

        def target_for(wait: str) -> Target:
            query = urlencode({"workflow": self._id, "topic": _topic(wait)})
            return {"relay": relay or "", "path": f"/dbos?{query}", "omitEvent": True}

        return AsyncWaiters(RunApi(self, target_for, poll))

    async def step(self, step: Step) -> Outcome:
        # DBOS checks the name on replay, so no request can be given the outcome of another.
        key = loads(step["content"] or "{}").get("idempotencyKey", "")
        name = f"hookwait {step['method']} {step['path']} {key}".rstrip()
        options: StepOptions = {**_RETRIES, "name": name}
        return await self._alone(self._record(options, lambda: finish(perform(self._api, step))))

    async def new_key(self) -> str:
        return await self._alone(self._record({"name": "hookwait key"}, lambda: str(uuid.uuid4())))

    async def scope(self) -> str:
        def identify() -> str:
            # An id can be used again once its workflow is deleted, or in another database.
            status = DBOS.get_workflow_status(self._id)
            return f"dbos {self._id} {status and status.created_at}"

        if not self._scope:
            self._scope = await self._alone(self._record({"name": "hookwait scope"}, identify))
        return self._scope

    def sleeper(self, wait: str) -> Sleep:
        async def sleep(seconds: float, _: Collection[str]) -> set[str]:
            caller = await self._alone(self._receive(_topic(wait), seconds))
            return {caller} if isinstance(caller, str) else set()

        return sleep

    async def _alone(self, operation: Coroutine[Any, Any, T]) -> T:
        try:
            with closing(operation), _sole_turn():
                return await operation
        # A cancel also takes the workflow from its owner, and that may be noticed first.
        except (dbos_error.DBOSWorkflowCancelledError, dbos_error.DBOSWorkflowConflictIDError):
            if not self._keep_on_cancel:
                await self._outside(self._cancel_waiters)
            raise

    def _cancel_waiters(self) -> None:
        status = DBOS.get_workflow_status(self._id)
        if status and status.status == "CANCELLED":
            finish(self._api.io.map(self._cancel, list(self.live)))

    async def _cancel(self, id: str) -> None:
        # One that is missed times out.
        with suppress(HookwaitError):
            await self._api.attempt("POST", f"/waiters/{segment(id)}/cancel", None, {})

    async def _record(self, options: StepOptions, work: Callable[[], T]) -> T:
        return DBOS.run_step(options, work)

    async def _receive(self, topic: str, seconds: float) -> object:
        return DBOS.recv(topic, seconds)

    async def _outside(self, work: Callable[[], None]) -> None:
        """Works apart from the workflow, which can record no step once it is cancelled."""
        Context().run(work)


class _AsyncDbos(_Dbos):
    async def _record(self, options: StepOptions, work: Callable[[], T]) -> T:
        return await DBOS.run_step_async(options, work)

    async def _receive(self, topic: str, seconds: float) -> object:
        return await DBOS.recv_async(topic, seconds)

    async def _outside(self, work: Callable[[], None]) -> None:
        await asyncio.to_thread(Context().run, work)

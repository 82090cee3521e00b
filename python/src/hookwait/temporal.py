"""Waiters in a Temporal workflow. Install `hookwait[temporal]`."""

from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any, TypeVar, cast

from temporalio import activity, workflow
from temporalio.common import RetryPolicy
from temporalio.plugin import SimplePlugin
from temporalio.worker import WorkflowRunner
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner

from ._async_client import AsyncClient
from ._errors import HookwaitError, invalid
from ._input import Duration
from ._io import map_in_tasks
from ._run import RunApi, Sleep
from ._step import Outcome, Step, perform
from ._waiters import AsyncWaiters
from .models import Target

__all__ = ["plugin", "webhooks_for"]

T = TypeVar("T")
R = TypeVar("R")

# The one signal that the waiter key may send.
_SIGNAL = "hookwait"
_ACTIVITY = "hookwait_request"


def plugin(client: AsyncClient | None = None) -> SimplePlugin:
    """For a Worker's `plugins`. The key stays in the Worker, out of workflow history."""
    api = (client or AsyncClient())._api

    @activity.defn(name=_ACTIVITY)
    async def request(step: Any) -> Any:
        return await perform(api, step)

    def passing_through(runner: WorkflowRunner | None) -> WorkflowRunner:
        runner = runner or SandboxedWorkflowRunner()
        if not isinstance(runner, SandboxedWorkflowRunner):
            return runner
        restrictions = runner.restrictions.with_passthrough_modules("hookwait")
        return replace(runner, restrictions=restrictions)

    return SimplePlugin(
        "hookwait",
        activities=[request],
        workflow_runner=passing_through,
        # Temporal would take an uncaught timeout for a bug, and retry the task for ever.
        workflow_failure_exception_types=[HookwaitError],
    )


def webhooks_for(*, orchestrator: str | None = None, poll: bool | Duration = False) -> AsyncWaiters:
    """Gives a workflow its waiters. `orchestrator` is Temporal's name in ORCHESTRATORS."""
    if not orchestrator and poll is False:
        raise invalid("webhooks_for needs `orchestrator`, a name in ORCHESTRATORS, or `poll=True`")
    id = workflow.info().workflow_id
    target: Target | None = None
    # Temporal's HTTP API cannot address a workflow whose id holds a slash.
    if orchestrator and "/" not in id:
        # No run id, so that the signal still arrives after a reset or a retry.
        target = {
            "orchestrator": orchestrator,
            "workflowId": id,
            "signal": _SIGNAL,
            "omitEvent": True,
        }
    return AsyncWaiters(RunApi(_Temporal.of_this_run(), target, poll))


class _Temporal:
    def __init__(self) -> None:
        self._signals = Counter[str]()

    @classmethod
    def of_this_run(cls) -> "_Temporal":
        """A signal has one handler, so a run has one of these however often it asks."""
        engine = getattr(workflow.get_signal_handler(_SIGNAL), "__self__", None)
        if not isinstance(engine, cls):
            engine = cls()
            workflow.set_signal_handler(_SIGNAL, engine._on_signal)
        return engine

    def _on_signal(self, body: Any = None) -> None:
        if isinstance(body, dict):
            self._signals[str(body.get("waiterId"))] += 1

    async def step(self, step: Step) -> Outcome:
        outcome = await workflow.execute_activity(
            _ACTIVITY,
            step,
            # Longer than two requests that each time out.
            start_to_close_timeout=timedelta(seconds=100),
            retry_policy=RetryPolicy(maximum_interval=timedelta(minutes=1)),
        )
        return cast(Outcome, outcome)

    async def new_key(self) -> str:
        return str(workflow.uuid4())

    async def map(self, work: Callable[[T], Awaitable[R]], items: Sequence[T]) -> list[R]:
        return await map_in_tasks(work, items)

    def sleeper(self, id: str) -> Sleep:
        seen = self._signals[id]

        async def sleep(seconds: float) -> None:
            nonlocal seen
            with suppress(TimeoutError):
                await workflow.wait_condition(lambda: self._signals[id] > seen, timeout=seconds)
            seen = self._signals[id]

        return sleep

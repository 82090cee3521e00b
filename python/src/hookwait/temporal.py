"""Waiters in a Temporal workflow. Install `hookwait[temporal]`."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any, cast

from temporalio import activity, workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import is_cancelled_exception
from temporalio.plugin import SimplePlugin
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import (
    ExecuteWorkflowInput,
    Interceptor,
    WorkflowInboundInterceptor,
    WorkflowInterceptorClassInput,
    WorkflowRunner,
)
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner

from ._async_client import AsyncClient
from ._errors import HookwaitError, invalid
from ._input import Duration
from ._run import Engine, RunApi, Sleep
from ._step import Outcome, Step, perform
from ._waiters import AsyncWaiters
from .models import Target

__all__ = ["plugin", "webhooks_for"]

# The one signal that the waiter key may send.
_SIGNAL = "hookwait"
_REQUEST = "hookwait_request"
_FIRST_ATTEMPT = "hookwait_first_attempt"


def plugin(client: AsyncClient | None = None) -> SimplePlugin:
    """For a Worker's `plugins`. The key stays in the Worker, out of workflow history."""
    api = (client or AsyncClient())._api

    @activity.defn(name=_REQUEST)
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
        activities=[request, _first_attempt],
        interceptors=[_Interceptor()],
        workflow_runner=passing_through,
        # Temporal would take an uncaught timeout for a bug, and retry the task for ever.
        workflow_failure_exception_types=[HookwaitError],
    )


def webhooks_for(*, orchestrator: str | None = None, poll: bool | Duration = False) -> AsyncWaiters:
    """Gives a workflow its waiters. `orchestrator` is Temporal's name in ORCHESTRATORS."""
    if not orchestrator and poll is False:
        raise invalid("webhooks_for needs `orchestrator`, a name in ORCHESTRATORS, or `poll=True`")
    id = workflow.info().workflow_id
    # Temporal's HTTP API cannot address a workflow whose id holds a slash.
    if not orchestrator or "/" in id:
        return AsyncWaiters(RunApi(_Temporal.of_this_run(), None, poll))
    # No run id, so that the signal still arrives after a reset or a retry.
    target: Target = {
        "orchestrator": orchestrator,
        "workflowId": id,
        "signal": _SIGNAL,
        "omitEvent": True,
    }
    return AsyncWaiters(RunApi(_Temporal.of_this_run(), lambda _: target, poll))


class _Temporal(Engine):
    def __init__(self) -> None:
        super().__init__()
        self._callers: list[str] = []
        self._first_attempt: str | None = None

    @classmethod
    def in_use(cls) -> "_Temporal | None":
        engine = getattr(workflow.get_signal_handler(_SIGNAL), "__self__", None)
        return engine if isinstance(engine, cls) else None

    @classmethod
    def of_this_run(cls) -> "_Temporal":
        """A signal has one handler, so a run has one of these however often it asks."""
        if not (engine := cls.in_use()):
            engine = cls()
            workflow.set_signal_handler(_SIGNAL, engine._on_signal)
        return engine

    def _on_signal(self, body: Any = None) -> None:
        if isinstance(body, dict):
            self._callers.append(str(body.get("waiterId")))

    async def step(self, step: Step) -> Outcome:
        return cast(Outcome, await _execute(_REQUEST, step))

    async def new_key(self) -> str:
        return str(workflow.uuid4())

    async def scope(self) -> str:
        """Retries and resets share it. Each round of continue-as-new, or of a cron, has its own."""
        info = workflow.info()
        if info.attempt > 1 and not self._first_attempt:
            self._first_attempt = await _execute(_FIRST_ATTEMPT, info.continued_run_id)
        return f"temporal {self._first_attempt or info.original_execution_run_id or info.run_id}"

    def sleeper(self, wait: str) -> Sleep:
        seen = len(self._callers)

        async def sleep(seconds: float, ids: Collection[str]) -> set[str]:
            nonlocal seen

            def callers() -> set[str]:
                return {id for id in self._callers[seen:] if id in ids}

            with suppress(TimeoutError):
                await workflow.wait_condition(lambda: bool(callers()), timeout=seconds)
            woken_by, seen = callers(), len(self._callers)
            return woken_by

        return sleep


async def _execute(name: str, argument: object) -> Any:
    return await workflow.execute_activity(
        name,
        argument,
        # Longer than a step's last two requests, should each time out.
        start_to_close_timeout=timedelta(seconds=100),
        retry_policy=RetryPolicy(maximum_interval=timedelta(minutes=1)),
    )


@activity.defn(name=_FIRST_ATTEMPT)
async def _first_attempt(run_id: str) -> str:
    """A run knows only the attempt before it, so the way back is through their histories."""
    while True:
        run = activity.client().get_workflow_handle(
            activity.info().workflow_id or "", run_id=run_id
        )
        try:
            first_event = await anext(run.fetch_history_events(page_size=1))
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            # Its retention is over, and it is the earliest that is known.
            return run_id
        start = first_event.workflow_execution_started_event_attributes
        if start.attempt <= 1:
            return start.original_execution_run_id or run_id
        run_id = start.continued_execution_run_id


class _Interceptor(Interceptor):
    def workflow_interceptor_class(
        self, input: WorkflowInterceptorClassInput
    ) -> type[WorkflowInboundInterceptor]:
        return _CancelsWaiters


class _CancelsWaiters(WorkflowInboundInterceptor):
    """At the very end, so that the run can still use its waiters while it cleans up."""

    async def execute_workflow(self, input: ExecuteWorkflowInput) -> Any:
        try:
            return await super().execute_workflow(input)
        except BaseException as error:
            is_cancelled = (
                is_cancelled_exception(error) and workflow.cancellation_reason() is not None
            )
            if is_cancelled and (engine := _Temporal.in_use()):
                api = RunApi(engine, None, poll=True)
                await api.each("POST", "/waiters/{}/cancel", list(engine.live))
            raise

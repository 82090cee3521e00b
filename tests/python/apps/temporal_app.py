"""Runs the scenarios on Temporal. The argument is its address."""

import asyncio
import json
import sys
from datetime import timedelta

from temporalio import workflow
from temporalio.client import Client, WorkflowFailureError
from temporalio.common import RetryPolicy
from temporalio.exceptions import ApplicationError
from temporalio.worker import Replayer, Worker

from hookwait.temporal import plugin, webhooks_for

with workflow.unsafe.imports_passed_through():
    import scenarios

WAKING = {
    "callback": {"orchestrator": "temporal"},
    "deaf": {"orchestrator": "unheard"},
    "poll": {"poll": True},
    "misspelt": {"orchestrator": "temporel"},
}


@workflow.defn
class Scenario:
    @workflow.run
    async def run(self, scenario, argument, waking):
        if scenario == "wait_twice":
            waits = (scenarios.wait_by_id(webhooks_for(**WAKING[waking]), argument) for _ in "ab")
            return await asyncio.gather(*waits)
        steps = globals().get(scenario) or getattr(scenarios, scenario)
        return await steps(webhooks_for(**WAKING[waking]), argument)


async def race(webhooks, tag):
    """The loser's task is cancelled, and its waiter is then waited for after all."""
    jobs = [await webhooks.create("jobs", tags=f"{tag}-{name}") for name in "ab"]
    tasks = [asyncio.create_task(webhooks.wait(job)) for job in jobs]
    [won], [lost] = await workflow.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    lost.cancel()
    await webhooks.create("jobs", tags=f"{tag}-decided")
    last = await webhooks.wait(jobs[tasks.index(lost)])
    return [won.result()["event"]["value"], last["event"]["value"]]


async def rounds(webhooks, ids):
    ids = [*ids, (await webhooks.create("jobs", idempotency_key="payment"))["id"]]
    if len(ids) < 3:
        workflow.continue_as_new(args=["rounds", ids, "callback"])
    return ids


async def retried(webhooks, tag):
    await webhooks.create("jobs", tags=tag, idempotency_key="payment")
    if workflow.info().attempt < 3:
        raise ApplicationError(
            "Once more", type="Again", next_retry_delay=timedelta(milliseconds=1)
        )


async def start(client, id, _, *args):
    retries = RetryPolicy() if args[0] == "retried" else None
    await client.start_workflow(
        Scenario.run, args=args, id=id, task_queue="test", retry_policy=retries
    )


async def cancel(client, id):
    await client.get_workflow_handle(id).cancel()


async def count_steps(client, id):
    history = await client.get_workflow_handle(id).fetch_history()
    return sum(it.HasField("activity_task_scheduled_event_attributes") for it in history.events)


async def result(client, id):
    handle = client.get_workflow_handle(id)
    try:
        return await handle.result()
    except WorkflowFailureError as error:
        return {"failed": getattr(error.cause, "type", "cancelled")}
    finally:
        replayer = Replayer(workflows=[Scenario], plugins=[plugin()])
        await replayer.replay_workflow(await handle.fetch_history())


async def is_asleep(client, id):
    history = await client.get_workflow_handle(id).fetch_history()
    return history.events[-1].HasField("timer_started_event_attributes")


async def main():
    client = await Client.connect(sys.argv[1])
    async with Worker(
        client,
        task_queue="test",
        workflows=[Scenario],
        plugins=[plugin()],
        # A killed Worker's runs go to the next one at once.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=1),
    ):
        while line := await asyncio.to_thread(sys.stdin.readline):
            command, *args = json.loads(line)
            print(json.dumps(await globals()[command](client, *args)), flush=True)


if __name__ == "__main__":
    asyncio.run(main())

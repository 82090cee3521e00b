"""Runs the scenarios on Temporal. The argument is its address."""

import asyncio
import json
import sys
from datetime import timedelta

from temporalio import workflow
from temporalio.client import Client, WorkflowFailureError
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
        return await getattr(scenarios, scenario)(webhooks_for(**WAKING[waking]), argument)


async def start(client, id, _, *args):
    await client.start_workflow(Scenario.run, args=args, id=id, task_queue="test")


async def result(client, id):
    handle = client.get_workflow_handle(id)
    try:
        return await handle.result()
    except WorkflowFailureError as error:
        return {"failed": error.cause.type}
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

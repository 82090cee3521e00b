"""Runs the scenarios on DBOS. The argument is a folder for its database."""

import asyncio
import json
import os
import sys

from dbos import DBOS, SetWorkflowID

import hookwait
import scenarios
from hookwait._io import finish
from hookwait.dbos import async_webhooks_for, listen, webhooks_for

WAKING = {
    "callback": {"relay": "dbos"},
    "deaf": {"relay": "nobody"},
    "poll": {"poll": True},
    "misspelt": {"relay": "not a name"},
    "kept": {"poll": True, "keep_on_cancel": True},
}


class Awaitable:
    """Lets a scenario, which awaits, use the blocking methods."""

    def __init__(self, webhooks):
        self._webhooks = webhooks

    def __getattr__(self, name):
        method = getattr(self._webhooks, name)

        async def call(*args, **kwargs):
            return method(*args, **kwargs)

        async def each(*args):
            for item in method(*args):
                yield item

        return each if name in ("events", "as_completed") else call


@DBOS.workflow()
def blocking(scenario, argument, waking):
    return finish(getattr(scenarios, scenario)(Awaitable(webhooks_for(**WAKING[waking])), argument))


async def charge():
    await DBOS.run_step_async({"name": "charge"}, lambda: None)


@DBOS.workflow()
async def asynchronous(scenario, argument, waking):
    webhooks = async_webhooks_for(**WAKING[waking])
    if scenario == "wait_together":
        return await asyncio.gather(*(scenarios.wait_by_id(webhooks, id) for id in argument))
    if scenario == "step_beside":
        await asyncio.gather(scenarios.wait_by_id(webhooks, argument), charge())
    return await getattr(scenarios, scenario)(webhooks, argument)


def start(id, kind, *args):
    with SetWorkflowID(id):
        DBOS.start_workflow({"blocking": blocking, "asynchronous": asynchronous}[kind], *args)


def result(id):
    try:
        return DBOS.retrieve_workflow(id).get_result(polling_interval_sec=0.02)
    except hookwait.HookwaitError as error:
        return {"failed": type(error).__name__}


def cancel(id):
    DBOS.cancel_workflow(id)


def resume(id):
    DBOS.resume_workflow(id)


def count_steps(id):
    steps = DBOS.list_workflow_steps(id, load_output=False)
    return sum(step["function_name"].startswith("hookwait") for step in steps)


def is_asleep(id):
    steps = DBOS.list_workflow_steps(id, load_output=False)
    return bool(steps) and steps[-1]["function_name"] == "DBOS.sleep"


config = {"name": "test", "system_database_url": f"sqlite:///{sys.argv[1]}/dbos.sqlite"}
DBOS(config={**config, "log_level": "ERROR", "notification_listener_polling_interval_sec": 0.02})
DBOS.launch()
with listen("dbos", client=hookwait.Client(api_key=os.environ["LISTEN_KEY"])):
    for line in sys.stdin:
        command, *args = json.loads(line)
        print(json.dumps(globals()[command](*args)), flush=True)

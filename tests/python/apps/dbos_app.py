"""Runs the scenarios on DBOS. The argument is a folder for its database."""

import json
import sys

from dbos import DBOS, SetWorkflowID

import hookwait
import scenarios
from hookwait._io import finish
from hookwait.dbos import async_webhooks_for, wake, webhooks_for

WAKING = {"callback": {"relay": "dbos"}, "deaf": {"relay": "nobody"}, "poll": {"poll": True}}


class Awaitable:
    """Lets a scenario, which awaits, use the blocking methods."""

    def __init__(self, webhooks):
        self._webhooks = webhooks

    def __getattr__(self, name):
        async def call(*args, **kwargs):
            return getattr(self._webhooks, name)(*args, **kwargs)

        return call

    async def events(self, waiter):
        for item in self._webhooks.events(waiter):
            yield item


@DBOS.workflow()
def blocking(scenario, argument, waking):
    return finish(getattr(scenarios, scenario)(Awaitable(webhooks_for(**WAKING[waking])), argument))


@DBOS.workflow()
async def asynchronous(scenario, argument, waking):
    return await getattr(scenarios, scenario)(async_webhooks_for(**WAKING[waking]), argument)


def start(id, kind, *args):
    with SetWorkflowID(id):
        DBOS.start_workflow({"blocking": blocking, "asynchronous": asynchronous}[kind], *args)


def result(id):
    try:
        return DBOS.retrieve_workflow(id).get_result(polling_interval_sec=0.02)
    except hookwait.HookwaitError as error:
        return {"failed": type(error).__name__}


def is_asleep(id):
    steps = DBOS.list_workflow_steps(id, load_output=False)
    return bool(steps) and steps[-1]["function_name"] == "DBOS.sleep"


config = {"name": "test", "system_database_url": f"sqlite:///{sys.argv[1]}/dbos.sqlite"}
DBOS(config={**config, "log_level": "ERROR", "notification_listener_polling_interval_sec": 0.02})
DBOS.launch()
with hookwait.Client().listen("dbos", wake):
    for line in sys.stdin:
        command, *args = json.loads(line)
        print(json.dumps(globals()[command](*args)), flush=True)

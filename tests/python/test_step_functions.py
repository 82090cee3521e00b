"""State machines on moto, resumed by the built Worker. A Lambda function makes each waiter."""

import json
import os
import runpy

import boto3
import pytest

import hookwait
from support.aws import PERMANENT, REGION, TEMPORARY, Aws
from support.deployment import ROOT, Deployment, eventually, unique
from support.receiver import Receiver

# Its output is the task's own.
ONE_TASK = {
    "StartAt": "Wait",
    "States": {
        "Wait": {
            "Type": "Task",
            "Resource": "arn:aws:states:::lambda:invoke.waitForTaskToken",
            "Parameters": {"FunctionName": "begin", "Payload": {"token.$": "$$.Task.Token"}},
            "TimeoutSeconds": 60,
            "End": True,
        }
    },
}


@pytest.fixture(scope="module")
def env():
    with pytest.MonkeyPatch.context() as patch:

        def set_all(**values):
            for name, value in values.items():
                patch.setenv(name, value)

        yield set_all


@pytest.fixture(scope="module")
def aws(env):
    with Aws() as aws:
        # Nothing here may look for real credentials, or reach anything but loopback.
        env(AWS_ACCESS_KEY_ID=PERMANENT.access_key, AWS_SECRET_ACCESS_KEY=PERMANENT.secret_key)
        env(AWS_SESSION_TOKEN="", AWS_CONFIG_FILE=os.devnull, AWS_EC2_METADATA_DISABLED="true")
        env(AWS_SHARED_CREDENTIALS_FILE=os.devnull, AWS_ENDPOINT_URL=aws.url)
        env(MOTO_PORT=str(aws.server_port), no_proxy="127.0.0.1,localhost")
        yield aws


@pytest.fixture(scope="module")
def server(aws, env):
    entry = {"type": "stepfunctions", "region": REGION, "url": aws.url}
    entry |= {"accessKeyIdSecret": "KEY_ID", "secretAccessKeySecret": "KEY"}
    temporary = {"accessKeyIdSecret": "BRIEF_ID", "secretAccessKeySecret": "BRIEF_KEY"}
    server = Deployment(
        KEY_ID=PERMANENT.access_key,
        KEY=PERMANENT.secret_key,
        BRIEF_ID=TEMPORARY.access_key,
        BRIEF_KEY=TEMPORARY.secret_key,
        SESSION=TEMPORARY.token,
        ORCHESTRATORS={
            "aws": entry,
            "temporary": {**entry, **temporary, "sessionTokenSecret": "SESSION"},
            "wrong-key": {**entry, "secretAccessKeySecret": "BRIEF_KEY"},
        },
    )
    env(**server.env)
    yield server
    server.stop()


@pytest.fixture(scope="module")
def states(aws):
    states = boto3.client("stepfunctions", region_name=REGION, endpoint_url=aws.url)
    yield states
    states.close()


class Machine:
    def __init__(self, states, definition):
        self._states = states
        role = "arn:aws:iam::123456789012:role/test"
        made = states.create_state_machine(name=unique(), definition=definition, roleArn=role)
        self._arn = made["stateMachineArn"]

    def start(self, **input):
        started = self._states.start_execution(
            stateMachineArn=self._arn, name=unique(), input=json.dumps(input)
        )
        return started["executionArn"]

    def result(self, execution):
        """Its output, or the name of its error."""

        def ended():
            described = self._states.describe_execution(executionArn=execution)
            return described["status"] != "RUNNING" and described

        described = eventually(ended)
        if described["status"] == "SUCCEEDED":
            return json.loads(described["output"])
        last = self._states.get_execution_history(executionArn=execution)["events"][-1]
        return last["executionFailedEventDetails"]["error"]


@pytest.fixture(scope="module")
def machine(states):
    return Machine(states, json.dumps(ONE_TASK))


@pytest.fixture
def webhooks(server):
    with hookwait.Client() as client:
        yield client


@pytest.fixture
def begin(aws, machine):
    """Starts an execution whose function is `make`. It gives the execution, and what that made."""

    def begin(make, orchestrator="aws"):
        made = []

        def function(task, _):
            made.append(make({"orchestrator": orchestrator, "taskToken": task["token"]}))

        aws.functions["begin"] = function
        return machine.start(), eventually(lambda: made)[0]

    return begin


def callback_of(server, waiter, check):
    return eventually(lambda: next(filter(check, server.peek(waiter)["callbacks"]), None))


def test_the_example_is_paid_times_out_and_is_cancelled(server, aws, states, env, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples/python")
    example = runpy.run_module("step_functions_checkout")
    aws.functions["start-checkout"] = example["handler"]
    checkout = Machine(states, (ROOT / "examples/step-functions/checkout.asl.json").read_text())
    with Receiver() as stripe, example["webhooks"]:
        env(STRIPE_MOCK_URL=stripe.url, STRIPE_SECRET_KEY="test")

        def order(within):
            id = unique()
            execution = checkout.start(orderId=id, payWithin=within)
            assert id.encode() in stripe.next()[0]
            return id, execution

        id, execution = order("1h")
        server.pay(id)
        assert checkout.result(execution) == {"paymentIntent": f"pi_{id}"}
        assert checkout.result(order("300ms")[1]) == "Unpaid"
        _, execution = order("1h")
        [waiter] = server.api("GET", "/endpoints/stripe/waiters?filter[status]=waiting")["data"]
        server.api("POST", f"/waiters/{waiter['id']}/cancel")
        assert checkout.result(execution) == "Cancelled"


def test_a_task_outlasts_a_restart_and_a_repeat_is_not_retried(server, webhooks, machine, begin):
    execution, job = begin(lambda task: webhooks.create("jobs", resume=task, context={"n": 7}))
    server.command("kill")
    server.command("restart")
    server.send('{"id": 9007199254740993, "text": "é😀\\"\\n"}', job["url"])
    told = machine.result(execution)
    assert told["output"]["event"] == {"id": 9007199254740993, "text": 'é😀"\n'}
    assert (told["waiterId"], told["context"]) == (job["id"], {"n": 7})

    callback_of(server, job, lambda it: it["status"] == "accepted")
    server.api("POST", f"/waiters/{job['id']}/redeliver")
    refused = callback_of(server, job, lambda it: it["status"] == "failed")
    assert refused["lastError"].startswith("HTTP 400 InvalidToken")


def test_an_event_that_came_before_the_task_is_sent_with_a_session_token(
    server, webhooks, machine, begin
):
    job = webhooks.create("jobs")
    server.report(job, value=1)
    path = f"/waiters/{job['id']}/wait"
    execution, _ = begin(lambda task: server.api("POST", path, {"resume": task}), "temporary")
    assert machine.result(execution)["output"]["event"]["value"] == 1


def test_an_event_over_the_cap_is_left_for_the_run_to_read(server, webhooks, machine, begin):
    execution, job = begin(lambda task: webhooks.create("jobs", resume=task))
    server.report(job, value="x" * 300_000)
    told = machine.result(execution)
    assert told["eventOmitted"]
    assert len(webhooks.wait(told["waiterId"])["event"]["value"]) == 300_000


def test_a_stream_ends_its_task_with_its_last_event(server, webhooks, machine, begin):
    execution, job = begin(lambda task: webhooks.create("jobs", resume=task, max_events=3))
    for value in "abc":
        server.report(job, value=value)
    told = machine.result(execution)
    assert (told["eventCount"], told["output"]["event"]["value"]) == (3, "c")


def test_a_group_names_its_winner(server, webhooks, machine, begin):
    jobs = [webhooks.create("jobs") for _ in "ab"]
    execution, _ = begin(lambda task: webhooks.group(jobs, "any", resume=task))
    server.report(jobs[1])
    assert machine.result(execution)["output"] == {"resumed": [jobs[1]["id"]]}


def test_throttling_is_retried(server, aws, webhooks, machine, begin):
    execution, job = begin(lambda task: webhooks.create("jobs", resume=task))
    aws.throttled = 1
    webhooks.cancel(job)
    assert machine.result(execution) == "WebhookWaiterCancelledError"
    assert callback_of(server, job, lambda it: it["status"] == "accepted")["attempts"] == 2


def test_a_wrong_key_stays_pending_and_the_error_quotes_nothing(server, webhooks):
    job = webhooks.create("jobs", resume={"orchestrator": "wrong-key", "taskToken": "t0ken"})
    server.report(job)
    refused = callback_of(server, job, lambda it: it["lastError"])
    assert refused["status"] == "pending"
    assert refused["lastError"] == "HTTP 400 InvalidSignatureException"


def test_a_wrong_orchestrator_fails_the_task_at_the_create(aws, webhooks, machine):
    def function(task, _):
        webhooks.create("jobs", resume={"orchestrator": "asw", "taskToken": task["token"]})

    aws.functions["begin"] = function
    assert machine.result(machine.start()) == "ApiError"

"""The Lambda function `start-checkout`. It hands the task's token to hookwait, and then charges."""

import hookwait
from payments import charge, payment_of

webhooks = hookwait.Client()


def handler(task: dict[str, str], context: object) -> None:
    webhooks.create(
        "stripe",
        match=payment_of(task["orderId"]),
        timeout=task["payWithin"],
        # If this function runs twice, the execution still has one waiter.
        idempotency_key=f"payment {task['execution']}",
        resume={"orchestrator": "aws", "taskToken": task["token"]},
    )
    charge(task["orderId"])

import asyncio
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.envconfig import ClientConfig
from temporalio.worker import Worker

from hookwait.temporal import plugin, webhooks_for

with workflow.unsafe.imports_passed_through():
    import payments


@activity.defn
async def charge(order_id: str) -> None:
    await asyncio.to_thread(payments.charge, order_id)


@workflow.defn
class Checkout:
    @workflow.run
    async def run(self, order_id: str) -> str:
        webhooks = webhooks_for(orchestrator="temporal")
        waiter = await webhooks.create("stripe", match=payments.payment_of(order_id), timeout="1h")
        await workflow.execute_activity(
            charge, order_id, start_to_close_timeout=timedelta(minutes=1)
        )

        event = (await webhooks.wait(waiter))["event"]
        return str(event["data"]["object"]["id"])


async def main() -> None:
    client = await Client.connect(**ClientConfig.load_client_connect_config())
    await Worker(
        client, task_queue="shop", workflows=[Checkout], activities=[charge], plugins=[plugin()]
    ).run()


if __name__ == "__main__":
    asyncio.run(main())

import sys

from dbos import DBOS, SetWorkflowID

from hookwait.dbos import listen, webhooks_for
from payments import charge, payment_of


@DBOS.workflow()
def checkout(order_id: str) -> str:
    webhooks = webhooks_for(relay="shop")
    waiter = webhooks.create("stripe", match=payment_of(order_id), timeout="1h")
    DBOS.run_step({"name": "charge"}, charge, order_id)

    event = webhooks.wait(waiter)["event"]
    return str(event["data"]["object"]["id"])


if __name__ == "__main__":
    DBOS(config={"name": "shop"})
    DBOS.launch()
    with listen("shop"), SetWorkflowID(sys.argv[1]):
        print("Paid by", checkout(sys.argv[1]))

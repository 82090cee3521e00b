import sys
import threading
from typing import TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

import hookwait
from payments import charge, payment_of

webhooks = hookwait.Client()
# LangGraph lets two callers run one thread at once. A lock for each thread would do too.
running = threading.Lock()


class Order(TypedDict, total=False):
    id: str
    waiter: str
    outcome: str


def pay(state: Order) -> Order:
    id = state["id"]
    waiter = webhooks.create(
        "stripe", match=payment_of(id), idempotency_key=id, resume={"relay": "graph"}, context=id
    )
    charge(id)
    return {"waiter": waiter["id"]}


def wait(state: Order) -> Order:
    # A resume only wakes the node, which then reads the result from hookwait.
    while True:
        try:
            event = webhooks.wait(state["waiter"], for_=0)["event"]
            return {"outcome": f"Paid by {event['data']['object']['id']}"}
        except hookwait.WaitError as error:
            return {"outcome": str(error)}
        except hookwait.StillWaitingError:
            interrupt(state["waiter"])


def advance(id: str, waiter: str | None = None) -> None:
    """Starts an order's thread, carries on one that was cut off, or wakes it for `waiter`."""
    config: RunnableConfig = {"configurable": {"thread_id": id}}
    with running:
        state = graph.get_state(config)
        if not state.values:
            graph.invoke({"id": id}, config)
        elif not state.interrupts:
            graph.invoke(None, config)
        elif state.interrupts[0].value == waiter:
            # Checked, since a repeated callback must not answer a later interrupt.
            graph.invoke(Command(resume=True), config)
        print(id, graph.get_state(config).values.get("outcome", "Waiting"), flush=True)


def wake(callback: hookwait.VerifiedCallback) -> None:
    advance(callback.waiters[0]["context"], callback.waiters[0]["waiterId"])


with SqliteSaver.from_conn_string("orders.sqlite") as checkpoints:
    graph = StateGraph(Order).add_sequence([pay, wait]).add_edge(START, "pay").compile(checkpoints)
    with webhooks.listen("graph", wake) as listener:
        for order_id in sys.argv[1:]:
            advance(order_id)
        listener.wait()

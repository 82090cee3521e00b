"""Draws twenty images, from a machine with no public URL. Usage: python3 pipeline.py BATCH

Stop it at any time. Run again with the same name, it goes on from where it was.
"""

import os
import sqlite3
import sys
from contextlib import closing

import httpx

import hookwait

PROMPTS = [f"A lighthouse at {hour}:00" for hour in range(20)]
API = os.environ.get("REPLICATE_MOCK_URL", "https://api.replicate.com/v1")
TOKEN = os.environ["REPLICATE_API_TOKEN"]

batch = sys.argv[1]
relay = f"pipeline-{batch}"
webhooks = hookwait.Client()
replicate = httpx.Client(base_url=API, headers={"authorization": f"Bearer {TOKEN}"}, timeout=60)


def sql(statement: str, *values: str) -> list[tuple[str, ...]]:
    with closing(sqlite3.connect(f"{batch}.sqlite")) as database, database:
        return database.execute(statement, values).fetchall()


def start(prompt: str) -> None:
    waiter = webhooks.create(
        "replicate", idempotency_key=f"{batch}/{prompt}", resume={"relay": relay}, context=prompt
    )
    job = {"input": {"prompt": prompt}, "webhook": waiter["url"]}
    replicate.post(
        "/models/black-forest-labs/flux-schnell/predictions", json=job
    ).raise_for_status()
    # If it is killed just before this line, it starts the job again, and the first to end counts.
    sql("INSERT INTO started VALUES (?)", prompt)


def store(callback: hookwait.VerifiedCallback) -> None:
    event = callback.result.unwrap()["event"] if callback.result.ok else {"status": callback.type}
    result = event["output"][0] if event["status"] == "succeeded" else event["status"]
    sql("INSERT OR IGNORE INTO results VALUES (?, ?)", callback.waiters[0]["context"], result)
    if is_done():
        listener.stop()


def is_done() -> bool:
    return len(sql("SELECT prompt FROM results")) == len(PROMPTS)


sql("CREATE TABLE IF NOT EXISTS started (prompt TEXT PRIMARY KEY)")
sql("CREATE TABLE IF NOT EXISTS results (prompt TEXT PRIMARY KEY, result TEXT)")

listener = webhooks.listen(relay, store)
with listener:
    for prompt in PROMPTS:
        if not sql("SELECT 1 FROM started WHERE prompt = ?", prompt):
            start(prompt)
    if not is_done():
        listener.wait()

for prompt, result in sql("SELECT * FROM results"):
    print(prompt, result, sep="\t")

"""Does the job that clients.mjs wrote, and prints what each part took. client.mjs is its twin."""

import json
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

job = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
count = len(job["members"])
figures: dict[str, dict[str, float]] = {}


@contextmanager
def timed(name: str) -> Iterator[None]:
    before, started = time.process_time(), time.perf_counter()
    yield
    cpu, wall = time.process_time() - before, time.perf_counter() - started
    figures[name] = {"ms": wall * 1000, "cpuMs": cpu * 1000}


with timed("load"):
    import hookwait

    client = hookwait.Client()
with timed("create"):
    for n in range(count):
        client.create(job["endpoint"], match={"event.ref": n})
with timed("all"):
    assert len(client.all(job["members"])) == count
with timed("events"):
    assert len(list(client.events(job["stream"]))) == count
with timed("wait"):
    assert client.wait(job["large"])["event"]
with timed("verify"):
    assert client.verify_callback(job["callback"]["body"], job["callback"]["headers"]).result.ok

left, done = set(job["members"]), threading.Event()


def take(callback: hookwait.VerifiedCallback) -> None:
    left.discard(callback.waiters[0]["waiterId"])
    if not left:
        done.set()


with timed("listen"), client.listen(job["relay"], take):
    assert done.wait(60)
print(json.dumps(figures))

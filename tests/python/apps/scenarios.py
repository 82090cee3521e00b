"""What the runs of the shared suite do. Each takes its waiters and a tag to give them."""

import hookwait
from hookwait import _run

# So that a run whose callbacks never come is soon woken by its timer.
_run.GRACE_SECONDS = 0.5


async def wait(webhooks, tag):
    waiter = await webhooks.create("jobs", tags=tag)
    return str((await webhooks.wait(waiter))["event"]["value"])


async def wait_by_id(webhooks, id):
    return (await webhooks.wait(id))["event"]["value"]


async def time_out(webhooks, tag):
    await webhooks.wait(await webhooks.create("jobs", tags=tag, timeout=0.5))


async def refused(webhooks, _):
    try:
        await webhooks.create("jobs", timeout="91d")
    except hookwait.WebhookWaiterLimitError as error:
        return error.reason


async def groups(webhooks, tag):
    jobs = {name: await webhooks.create("jobs", tags=f"{tag}-{name}") for name in "abc"}
    await webhooks.cancel(jobs["c"])
    try:
        return await webhooks.any(jobs, for_=0.1)
    except hookwait.StillWaitingError:
        await webhooks.create("jobs", tags=f"{tag}-reminded")
    winner = await webhooks.any(jobs)
    results = await webhooks.all_settled(jobs)
    return [winner.key, {name: result.ok for name, result in results.items()}]


async def stream(webhooks, tag):
    job = await webhooks.create("jobs", tags=tag, max_events=3)
    values = [item["event"]["value"] async for item in webhooks.events(job)]
    return [[len(value), value[-2:]] for value in values]


async def many(webhooks, ids):
    return [output["event"]["value"][0] for output in await webhooks.all(ids)]


async def as_they_end(webhooks, argument):
    """Makes a waiter with a tag for each ending, by which a test knows how far it has got."""
    tag, ids = argument
    endings = []
    async for key, result in webhooks.as_completed(ids):
        endings.append([key, result.ok])
        await webhooks.create("jobs", tags=f"{tag}-{len(endings)}")
    return endings


async def count_endings(webhooks, ids):
    return len([key async for key, result in webhooks.as_completed(ids) if result.ok])


async def keyed(webhooks, key):
    waiters = [
        await webhooks.create("jobs", idempotency_key=key, idempotency_key_scope=scope)
        for scope in ("run", "run", "global")
    ]
    return [waiter["id"] for waiter in waiters]


async def abandoned(webhooks, tag):
    jobs = [await webhooks.create("jobs", tags=tag) for _ in "ab"]
    # To cancel this one would fail its group, which would cancel the shared waiter.
    tied = await webhooks.create("jobs")
    shared = await webhooks.create(
        "jobs", tags=f"{tag}-shared", idempotency_key=tag, idempotency_key_scope="global"
    )
    await webhooks.group([tied, shared], "all")
    await webhooks.any([*jobs, shared])

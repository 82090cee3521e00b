import copy
import math
import pickle
import uuid
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

import hookwait
from support.deployment import unique

LOOP = []
LOOP.append(LOOP)


def test_numbers_in_an_event_keep_every_digit(server, client):
    texts = ["9007199254740993", "19.99", "1e5", "0.1234567890123456789012", "1e400", "1e-400"]
    texts.append("7" * 5000)
    job = client.create("jobs")
    server.send(f"[{','.join(texts)}, 1e99999999999999999999]", job["url"])
    numbers = client.wait(job)["event"][:-1]
    for each in (numbers, pickle.loads(pickle.dumps(numbers)), copy.deepcopy(numbers)):
        assert [Decimal(str(number)) for number in each] == [Decimal(text) for text in texts]
    assert [type(number) for number in numbers[:4]] == [int, float, float, hookwait.ExactFloat]
    assert numbers[3] * 2 == pytest.approx(0.2469135780)


@pytest.mark.parametrize(
    ("value", "near"),
    [
        (9007199254740993, "9007199254740992"),
        (Decimal("0.10000000000000000001"), "0.1"),
        (hookwait.ExactFloat("9007199254740993.5"), "9007199254740994"),
    ],
)
def test_a_number_matches_only_itself(server, client, value, near):
    run = unique()
    waiter = client.create("stripe", match={"event.run": run, "event.n": value}, context=[value])
    server.send(f'{{"id": "{unique()}", "run": "{run}", "n": {near}}}')
    delivery = server.send(f'{{"id": "{unique()}", "run": "{run}", "n": {value}}}')
    assert client.wait(waiter)["deliveryId"] == delivery


def test_text_stays_text(server, client):
    value = f'{unique()} "é😀\\ \n'
    waiter = client.create("stripe", match={"event.note": value}, idempotency_key=value)
    server.send({"note": value})
    assert client.wait(waiter)["event"]["note"] == value
    for id in (f"{waiter['id']}/events", f"{waiter['id']}?peek=true", f"x/../{waiter['id']}"):
        with pytest.raises(hookwait.ApiError) as raised:
            client.wait(id)
        assert raised.value.status == 404


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"match": {"event.id": 9007199254740993.0}}, r"match\['event.id'\].*Pass an int"),
        ({"match": {"event.id": None}}, "event.id"),
        ({"match": {}}, "match"),
        ({"match": "event.id"}, "match"),
        ({"match": {"event.id": math.nan}}, r"match\['event.id'\] is a number"),
        ({"match": {"event.id": uuid.uuid4()}}, r"match\['event.id'\] has the type UUID"),
        ({"context": {"ids": [{1: 2}]}}, r"context\['ids'\]\[0\] has the key 1"),
        ({"context": LOOP}, "holds itself"),
        ({"timeout": datetime(2099, 1, 1)}, "timeout is a datetime with no time zone"),
        ({"timeout": timedelta(seconds=-1)}, "timeout must be"),
        ({"timeout": True}, "timeout must be"),
        ({"timeout": "soon"}, "timeout"),
        ({"idempotency_key": ""}, "idempotencyKey"),
    ],
)
def test_a_bad_create_is_refused_by_name(client, options, message):
    with pytest.raises(hookwait.ApiError, match=message) as raised:
        client.create("stripe", **options)
    assert (raised.value.status, raised.value.code) == (400, "invalid_request")


def test_bad_waits_are_refused_before_any_request(connect):
    requests = []
    client = connect(requests.append)
    waiter = {"id": "waitpoint_1", "isCached": False, "status": "waiting"}
    for call, message in [
        (lambda: client.wait(None), "Expected a waiter or its id, not NoneType"),
        (lambda: client.wait(".."), "'..' is not an id"),
        (lambda: client.create(""), "'' is not an id"),
        (lambda: client.wait(waiter, for_="10"), "for_ must be"),
        (lambda: client.any([waiter], for_=math.nan), "for_ must be"),
        (lambda: client.all(waiter), "as a list"),
        (lambda: client.all("waitpoint_1"), "as a list"),
        (lambda: client.all([waiter, None]), "not NoneType"),
    ]:
        with pytest.raises(hookwait.ApiError, match=message):
            call()
    assert requests == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"url": ""}, "Set HOOKWAIT_URL in the environment, or pass url"),
        ({"url": "127.0.0.1:1"}, "must look like"),
        ({"url": "http://me:private@127.0.0.1:1"}, "must look like"),
        ({"url": "http://127.0.0.1:port"}, "must look like"),
        ({"api_key": " "}, "Set HOOKWAIT_API_KEY"),
        ({"api_key": "private\nkey"}, "line break"),
    ],
)
def test_a_bad_setting_is_named_and_not_quoted(connect, settings, message):
    with pytest.raises(ValueError, match=message) as raised:
        connect(**settings).create("jobs")
    assert "private" not in str(raised.value)

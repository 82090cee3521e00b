import base64
import hmac
import time

import pytest

import hookwait
from support.deployment import unique


def test_a_callback_needs_only_the_secret(server, receiver, client, connect):
    job = client.create("jobs", resume={"url": receiver.url}, context={"run": 7}, tags="a")
    server.report(job, big=2**70)
    body, headers = receiver.next()
    verifier = connect(url="", api_key="")
    callback = verifier.verify_callback(body, headers)
    assert (callback.id, callback.type) == (headers["webhook-id"], "waiter.resumed")
    waiter = {"waiterId": job["id"], "tags": ["webhook:jobs", "a"], "context": {"run": 7}}
    assert callback.waiters == [waiter]
    assert callback.result.unwrap()["event"]["big"] == 2**70
    shouted = {name.upper(): value for name, value in headers.items()}
    assert verifier.verify_callback(body.decode(), shouted) == callback


def test_a_cancellation_is_a_result(receiver, client):
    client.cancel(client.create("jobs", resume={"url": receiver.url}))
    result = client.verify_callback(*receiver.next()).result
    assert isinstance(result.error, hookwait.WebhookWaiterCancelledError)


def test_a_batch_names_every_waiter(server, batches, client):
    match, resume = {"event.order": unique()}, {"orchestrator": "batched", "omitEvent": True}
    for index in range(3):
        client.create("stripe", match=match, resume=resume, context=index)
    server.send({"order": match["event.order"]})
    callback = client.verify_callback(*batches.next())
    assert sorted(waiter["context"] for waiter in callback.waiters) == [0, 1, 2]
    assert callback.result.unwrap()["event"]["order"] == match["event.order"]


def test_a_probe_names_no_waiter(server, batches, client):
    assert server.api("POST", "/orchestrators/batched/probe")["reached"]
    assert client.verify_callback(*batches.next()).waiters == []


def test_a_streams_omitted_events_are_fetched(server, receiver, client):
    job = client.create("jobs", max_events=3, resume={"url": receiver.url, "omitEvent": True})
    for step in "abc":
        server.report(job, step=step)
    callbacks = [client.verify_callback(*receiver.next()) for _ in range(3)]
    steps = {it.waiters[0]["n"]: it.result.unwrap()["event"]["step"] for it in callbacks}
    assert steps == {1: "a", 2: "b", 3: "c"}


def test_a_subscribers_omitted_event_is_fetched(server, receiver, client):
    subscriber = {"id": "ledger", "url": receiver.url, "omitEvent": True}
    server.send({"n": 1}, server.endpoint(unique(), subscribers=[subscriber]))
    callback = client.verify_callback(*receiver.next())
    assert (callback.type, callback.subscriber_id, callback.waiters) == ("delivery", "ledger", [])
    assert callback.result.unwrap()["event"]["n"] == 1


CALLBACK = '{"type":"waiter.resumed","waiterId":"w","ok":true,"output":{"event":1}}'
ALERT = '{"type":"alert","kind":"storage","endpoint":"jobs","state":"firing","text":"Full"}'


def signed(secret, body=CALLBACK, age=0, **changes):
    at = int(time.time()) - age
    key = base64.b64decode(secret.removeprefix("whsec_"))
    signature = base64.b64encode(hmac.digest(key, f"msg_1.{at}.{body}".encode(), "sha256")).decode()
    # As during a rotation, another secret's signature comes first.
    headers = {"id": "msg_1", "timestamp": str(at), "signature": f"v1,b2xk v1,{signature}"}
    return {f"webhook-{name}": value for name, value in {**headers, **changes}.items()}


def test_what_hookwait_did_not_sign_just_now_is_refused(server, client):
    secret = server.secret
    assert client.verify_callback(CALLBACK, signed(secret, age=240)).id == "msg_1"
    for body, headers, message in [
        (CALLBACK, {}, "no webhook-id header"),
        (CALLBACK + " ", signed(secret), "No signature matches"),
        (b"\xff", signed(secret), "No signature matches"),
        (CALLBACK, signed("whsec_b3RoZXI="), "No signature matches"),
        (CALLBACK, signed(secret, id="msg_2"), "No signature matches"),
        (CALLBACK, signed(secret, signature="v1,é\udc80"), "No signature matches"),
        (CALLBACK, signed(secret, age=360), "five minutes"),
        (CALLBACK, signed(secret, age=-360), "five minutes"),
        (CALLBACK, signed(secret, timestamp="nan"), "five minutes"),
        (CALLBACK, signed(secret, timestamp="9" * 5000), "five minutes"),
        (ALERT, signed(secret, ALERT), "an alert, not a callback"),
    ]:
        with pytest.raises(hookwait.CallbackVerificationError, match=message):
            client.verify_callback(body, headers)


def test_an_alert_is_verified_in_the_same_way(server, client):
    assert client.verify_alert(ALERT, signed(server.secret, ALERT))["kind"] == "storage"
    with pytest.raises(hookwait.CallbackVerificationError, match="a callback, not an alert"):
        client.verify_alert(CALLBACK, signed(server.secret))


def test_the_callers_own_mistakes_are_not_taken_for_forgeries(server, client, connect):
    with pytest.raises(TypeError, match="raw body"):
        client.verify_callback({"ok": True}, signed(server.secret))
    for secret in ("whsec_", "whsec_not base64"):
        with pytest.raises(ValueError, match="whsec_ followed by base64"):
            connect(callback_secret=secret).verify_callback(CALLBACK, signed(server.secret))

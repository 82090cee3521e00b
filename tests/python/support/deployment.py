"""The built Worker on workerd, and a provider that sends it signed events."""

import hmac
import json
import os
import subprocess
import time
import uuid
from pathlib import Path

import httpx

ROOT = Path(__file__).parents[3]
STRIPE_SECRET = "whsec_cHl0aG9uLXRlc3RzLW9ubHk"


class Deployment:
    def __init__(self, **vars):
        command = ["node", Path(__file__).with_name("worker.mjs"), json.dumps(vars)]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
        settings = json.loads(self._process.stdout.readline())
        names = ["HOOKWAIT_URL", "HOOKWAIT_API_KEY", "HOOKWAIT_CALLBACK_SECRET"]
        self.env = {name: settings[name] for name in names}
        self.url, self.key, self.secret = self.env.values()
        self.http = httpx.Client(timeout=30, limits=httpx.Limits(max_keepalive_connections=0))
        self.stripe_url = self.endpoint("stripe")
        self.api("PUT", "/endpoints/jobs", {"source": "unsigned"})

    def command(self, command):
        print(command, file=self._process.stdin, flush=True)
        self._process.stdout.readline()

    def stop(self):
        self.http.close()
        self._process.communicate()

    def api(self, method, path, body=None):
        url, headers = f"{self.url}/api/v1/webhooks{path}", {"authorization": f"Bearer {self.key}"}
        response = self.http.request(method, url, json=body, headers=headers)
        assert response.is_success, response.text
        return response.json()

    def endpoint(self, name, **fields):
        config = {"source": "stripe", "secret": STRIPE_SECRET, **fields}
        return self.api("PUT", f"/endpoints/{name}", config)["url"]

    def peek(self, waiter):
        return self.api("GET", f"/waiters/{waiter['id']}?peek=true")

    def send(self, event, url=None):
        """Posts an event as Stripe would, and gives its delivery's id. Text goes as it is."""
        body = event if isinstance(event, str) else json.dumps({"id": unique(), **event})
        now = int(time.time())
        signature = hmac.digest(STRIPE_SECRET.encode(), f"{now}.{body}".encode(), "sha256").hex()
        headers = {"stripe-signature": f"t={now},v1={signature}"}
        headers["content-type"] = "application/json"
        response = self.http.post(url or self.stripe_url, content=body, headers=headers)
        assert response.is_success, response.text
        return response.json()["deliveryId"]

    def report(self, job, **event):
        """Posts to a waiter's own URL."""
        return self.send(event, job["url"])

    def pay(self, order_id):
        payment = {"id": f"pi_{order_id}", "metadata": {"orderId": order_id}}
        return self.send({"type": "payment_intent.succeeded", "data": {"object": payment}})

    def child_env(self, **more):
        return {**os.environ, **self.env, "PYTHONPATH": str(ROOT / "python/src"), **more}


def unique():
    return uuid.uuid4().hex


def eventually(check, seconds=30):
    """The first true value that `check` gives."""
    until = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < until, "It never came true"
        time.sleep(0.02)
    return value

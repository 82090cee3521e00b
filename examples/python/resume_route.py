"""Takes an order's payment on a route. Usage: python3 resume_route.py ORDER_ID"""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import hookwait

webhooks = hookwait.Client()


class Resume(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        try:
            callback = webhooks.verify_callback(body, self.headers)
        except hookwait.CallbackVerificationError:
            self.send_error(401)
            return
        for waiter in callback.waiters:
            # Store the outcome before answering. It can come more than once.
            print(waiter["context"]["orderId"], callback.type, flush=True)
        self.send_response(204)
        self.end_headers()


server = HTTPServer(("127.0.0.1", 0), Resume)
order_id, url = sys.argv[1], f"http://127.0.0.1:{server.server_port}/resume"
webhooks.create(
    "stripe",
    match={
        "event.type": "payment_intent.succeeded",
        "event.data.object.metadata.orderId": order_id,
    },
    idempotency_key=f"payment-{order_id}",
    context={"orderId": order_id},
    resume={"url": url},
)
print("Listening at", url, flush=True)
server.serve_forever()

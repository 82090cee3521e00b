"""A route on loopback that keeps what it is sent."""

import queue
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer


class Receiver(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = queue.Queue()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def next(self):
        """The body and headers of the next request."""
        return self.requests.get(timeout=30)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.requests.put((body, self.headers))
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_):
        pass

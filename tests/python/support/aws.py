"""AWS on loopback: moto runs the state machines, and botocore checks each call's signature.

moto checks none itself, and would need Docker for a Lambda function, so those run in this process.
"""

import json
import re
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSPreparedRequest, AWSRequest
from botocore.credentials import Credentials
from moto.core.config import default_user_config
from moto.core.models import botocore_stubber

REGION = "eu-west-1"
PERMANENT = Credentials("AKIDPERMANENT", "a/dummy+secret")
TEMPORARY = Credentials("AKIDTEMPORARY", "another-dummy-secret", "a/dummy+session==")

default_user_config["stepfunctions"]["execute_state_machine"] = True


class Aws(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.functions = {}
        """Lambda's, by name."""
        self.throttled = 0
        """How many more calls that end a task are to be refused."""
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        invoked = re.fullmatch("/2015-03-31/functions/(.+)/invocations", self.path)
        status, headers, text = self._invoke(invoked[1], body) if invoked else self._states(body)
        content = text.encode() if isinstance(text, str) else text
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def _invoke(self, name, body):
        try:
            return 200, {}, json.dumps(self.server.functions[name](json.loads(body), None))
        except Exception as error:
            failure = {"errorType": type(error).__name__, "errorMessage": str(error)}
            return 200, {"X-Amz-Function-Error": "Unhandled"}, json.dumps(failure)

    def _states(self, body):
        if not self._is_signed(body):
            return _refusal("InvalidSignatureException", body)
        if "SendTask" in self.headers["x-amz-target"] and self.server.throttled:
            self.server.throttled -= 1
            return _refusal("ThrottlingException", body)
        # moto only reads this URL, to choose the service.
        url = f"https://states.{REGION}.amazonaws.com/"
        request = AWSPreparedRequest("POST", url, dict(self.headers), body, False)
        return botocore_stubber.process_request(request)

    def _is_signed(self, body):
        given = dict(re.findall(r"(\w+)=([^, ]+)", self.headers["authorization"]))
        [key] = (it for it in (PERMANENT, TEMPORARY) if it.access_key in given["Credential"])
        signed = {name: self.headers[name] for name in given["SignedHeaders"].split(";")}
        request = AWSRequest("POST", self.server.url + self.path, signed, body)
        request.context["timestamp"] = signed["x-amz-date"]
        signer = SigV4Auth(key, "states", REGION)
        text = signer.string_to_sign(request, signer.canonical_request(request))
        age = datetime.now(UTC) - datetime.fromisoformat(signed["x-amz-date"])
        return (
            given["Credential"] == signer.scope(request)
            and given["Signature"] == signer.signature(text, request)
            and signed.keys() >= {"host", "x-amz-target"}
            and signed.get("x-amz-security-token") == key.token
            and abs(age) < timedelta(minutes=5)
        )

    def log_message(self, *_):
        pass


def _refusal(name, body):
    """Its message quotes the request, as some of AWS's do."""
    error = {"__type": f"com.amazon.coral.service#{name}", "message": body.decode()}
    return 400, {"Content-Type": "application/x-amz-json-1.0"}, json.dumps(error)

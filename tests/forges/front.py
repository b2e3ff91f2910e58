"""The HTTP server in front of a forge, which records requests and can be told to fail."""

import http.client
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

# These describe one connection, so they are not passed on to the next.
_CONNECTION_HEADERS = ("connection", "content-length", "transfer-encoding", "date", "server")


class Request(NamedTuple):
    method: str
    path: str
    # Their names are in lower case.
    headers: dict
    body: bytes = b""


class Response(NamedTuple):
    status: int
    headers: list
    body: bytes = b""


class Failure(NamedTuple):
    """A response to give once in place of the forge's own."""

    response: Response
    # What the request's method and path, with a space between them, must contain.
    matching: str
    after_carrying_out: bool


def json_response(status, data, headers=()):
    kind = ("Content-Type", "application/json; charset=utf-8")
    return Response(status, [kind, *dict(headers).items()], json.dumps(data).encode())


def send(port, request):
    """Send a request to a port on loopback, and return the response."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
    try:
        headers = {k: v for k, v in request.headers.items() if k not in _CONNECTION_HEADERS}
        connection.request(request.method, request.path, request.body, headers)
        response = connection.getresponse()
        return Response(response.status, response.getheaders(), response.read())
    finally:
        connection.close()


class Front(ThreadingHTTPServer):
    """Listens on loopback, and hands each request to `forge`, a function that answers it."""

    request_queue_size = 64

    def __init__(self, forge):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.forge = forge
        self.address = f"http://127.0.0.1:{self.server_port}"
        self._lock = threading.Lock()
        self.reset()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def reset(self):
        self.api_calls = []
        self.failures = []
        self.api_is_down = self.git_is_down = False

    def stop(self):
        self.shutdown()
        self.server_close()

    def answer(self, request):
        is_api = request.path.startswith("/api/")
        call = f"{request.method} {request.path}"
        if is_api:
            self.api_calls.append(call)
        if self.api_is_down if is_api else self.git_is_down:
            return Response(503, [("Content-Type", "text/html")], b"<h1>Service Unavailable</h1>")
        failure = self._take_failure(call) if is_api else None
        if failure is None:
            return self.forge(request)
        if failure.after_carrying_out:
            self.forge(request)
        return failure.response

    def _take_failure(self, call):
        with self._lock:
            failure = next((one for one in self.failures if one.matching in call), None)
            if failure:
                self.failures.remove(failure)
            return failure


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.answer(Request(self.command, self.path, headers, self._read_body()))
        self.send_response(response.status)
        for name, value in response.headers:
            if name.lower() not in _CONNECTION_HEADERS:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        self.wfile.write(response.body)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve

    def _read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""  # git sends a large push in chunks.
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True  # Tests kill their clients on purpose.

    def log_message(self, *_):
        """Keep the tests' output clean."""

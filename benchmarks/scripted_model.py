"""A stand-in for the model services, on loopback, that answers each client from its own script.

    model.script("claude", Write("a.py", "A = 1\\n"), Run("pytest"), Fail("usage limit"))
    ...run the client...
    model.requests("claude")[-1].tool_results

The steps are in model_steps.py. A client is known by the first part of the URL that it was given.
"""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from model_apis import API_OF_CLIENT, HttpResponse, Json, text_in
from model_steps import Fail, Hang, Say, Step

AFTER_THE_SCRIPT = Say("I have nothing more to do.")
# Clients also ask for titles and summaries. Those use no step, and report no tokens.
SIDE_ANSWER = Say("A scripted session", input_tokens=0, output_tokens=0)


@dataclass(frozen=True)
class Request:
    """What a client sent to the model in one turn of its loop, and the step that answered it."""

    client: str
    body: Json
    step: Step

    @property
    def text(self) -> str:
        return text_in(self.body)

    @property
    def tool_names(self) -> list[str]:
        return API_OF_CLIENT[self.client].tool_names(self.body)

    @property
    def tool_results(self) -> list[str]:
        return API_OF_CLIENT[self.client].tool_results(self.body)


class ScriptedModel:
    """The server. It listens from the moment it is made until `close`."""

    def __init__(self) -> None:
        self._scripts: dict[str, deque[Step]] = {client: deque() for client in API_OF_CLIENT}
        self._requests: list[Request] = []
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = _Server(self)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def url(self, client: str) -> str:
        return f"http://127.0.0.1:{self._server.server_port}/{client}"

    def script(self, client: str, *steps: Step) -> None:
        """Replace what is left of the client's script, and forget what it has sent."""
        with self._lock:
            self._scripts[client] = deque(steps)
            self._requests = [request for request in self._requests if request.client != client]

    def requests(self, client: str) -> list[Request]:
        with self._lock:
            return [request for request in self._requests if request.client == client]

    def steps_left(self, client: str) -> list[Step]:
        with self._lock:
            return list(self._scripts[client])

    def close(self) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def respond(self, path: str, body: Json) -> HttpResponse:
        client = path.split("/")[1]
        api = API_OF_CLIENT.get(client)
        if path.endswith(("/count_tokens", ":countTokens")):
            return HttpResponse(json.dumps({"input_tokens": 1000, "totalTokens": 1000}))
        if api is None or not path.endswith(api.endpoints):
            return HttpResponse("{}", status=404)
        if not api.tool_names(body):
            return api.answer(SIDE_ANSWER, body, path)

        step = self._take_step(client, body)
        if isinstance(step, Fail):
            return api.refuse(step)
        if isinstance(step, Hang):
            self._closed.wait()
            return HttpResponse("{}", status=503)
        return api.answer(step, body, path)

    def _take_step(self, client: str, body: Json) -> Step:
        with self._lock:
            script = self._scripts[client]
            if not script:
                step: Step = AFTER_THE_SCRIPT
            elif isinstance(script[0], Fail):
                step = script[0]
            else:
                step = script.popleft()
            self._requests.append(Request(client, body, step))
            return step


class _Server(ThreadingHTTPServer):
    def __init__(self, model: ScriptedModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_POST(self) -> None:
        sent = self.rfile.read(int(self.headers.get("content-length", 0)))
        self._send(self.server.model.respond(urlsplit(self.path).path, json.loads(sent or "{}")))

    def do_GET(self) -> None:
        self._send(HttpResponse("{}", status=404))

    def _send(self, response: HttpResponse) -> None:
        body = response.body.encode()
        # A client that was stopped while it waited has hung up.
        with suppress(ConnectionError):
            self.send_response(response.status)
            self.send_header("content-type", response.content_type)
            self.send_header("content-length", str(len(body)))
            for name, value in response.headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Keep the benchmark's own output readable."""

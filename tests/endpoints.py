"""An OpenAI-compatible server on loopback, whose replies a function gives."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

MODEL = "mock"


class Raw(NamedTuple):
    """A response as it is. With no status, the connection is closed instead."""

    status: int | None
    body: str = ""
    headers: tuple = (("Retry-After", "0.001"),)


def completion(text, finish_reason="stop"):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return Raw(200, json.dumps({"choices": [choice], "usage": {"prompt_tokens": 500, "completion_tokens": 100}}))


def facts(*each):
    """A reply's text, from pairs of an answer and its questions."""
    listed = [{"fact": "", "answer": answer, "questions": questions} for answer, questions in each]
    return json.dumps({"facts": listed}, ensure_ascii=False)


class Server(ThreadingHTTPServer):
    request_queue_size = 512

    def __init__(self, teach, port):
        super().__init__(("127.0.0.1", port), _Handler)
        self.teach, self.url = teach, f"http://127.0.0.1:{self.server_port}/v1"
        self.key = None
        self.greeting = completion("{", "length")
        self.instead = None  # the response to every request
        self.requests, self.asked = [], []  # the headers and body of each; the passages
        self.lock, self.at_once, self.most_at_once = threading.Lock(), 0, 0

    def respond(self, path, headers, body):
        self.requests.append((headers, body))
        if self.instead:
            return self.instead
        if self.key and headers["Authorization"] != f"Bearer {self.key}":
            return Raw(401, json.dumps({"error": {"message": f"wrong key: {headers['Authorization']}"}}))
        if path == "/v1/models":
            return Raw(200, json.dumps({"data": [{"id": MODEL}, {"id": "other:latest"}]}))
        if path != "/v1/chat/completions":
            return Raw(404)
        content = body["messages"][-1]["content"]
        if content == "こんにちは":
            return self.greeting
        passage = json.loads(content)["passage"] if len(body["messages"]) > 1 else content
        with self.lock:
            self.asked.append(passage)
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        reply = self.teach(passage)
        with self.lock:
            self.at_once -= 1
        return reply if isinstance(reply, Raw) else completion(reply)


class _Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # the client gave up, or was killed
            super().handle()

    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        status, body, headers = self.server.respond(self.path, self.headers, json.loads(sent or "null"))
        if not status:
            self.close_connection = True
            return
        self.send_response(status)
        for header in (("Content-Type", "application/json"), ("Content-Length", len(body.encode())), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving(teach, port=0):
    """`teach` takes a teacher's passage or else the prompt, and gives a reply's text or a `Raw`."""
    with Server(teach, port) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()

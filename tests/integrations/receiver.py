"""An HTTP server that keeps what is posted to it."""

import json
import sys
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.waiting import eventually


@dataclass
class Posted:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, address):
        """A sender may hang up before the answer."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)


class Receiver:
    """`answer(posted)` gives the status, or the status, the headers and the text."""

    def __init__(self):
        self.posts, self.answer, self.port, self.server = [], lambda posted: 200, 0, None

    def up(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                receiver.posts.append(posted := Posted(self.path, dict(self.headers), body))
                answer = receiver.answer(posted)
                status, headers, text = (answer, {}, "") if isinstance(answer, int) else answer
                self.send_response(status)
                for name, value in {**headers, "Content-Length": len(text.encode())}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(text.encode())

            def log_message(self, *arguments):
                pass

        self.server = Server(("127.0.0.1", self.port), Handler)
        self.port = self.server.server_port
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}/hook"
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def down(self, *exception):
        self.server.shutdown()
        self.server.server_close()

    __enter__, __exit__ = up, down

    def got(self, count):
        eventually(lambda: len(self.posts) >= count, timeout=60, what=f"{count} posts")
        return self.posts


def log_of(api, path, *statuses):
    """A destination's deliveries, oldest first, once they have these statuses."""

    def settled():
        rows = api.get(f"{path}deliveries/").json()["results"][::-1]
        return tuple(row["status"] for row in rows) == statuses and rows

    return eventually(settled, what=f"deliveries that are {statuses}")


def create(api, route, **fields):
    """Gives the new row's path, and the reply."""
    reply = api.post(f"{route}/", fields)
    assert reply.status_code == 201, reply.json()
    return f"{route}/{reply.json()['id']}/", reply.json()

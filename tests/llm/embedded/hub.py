"""A stand-in for huggingface.co, for the repositories and the failures that a test needs."""

import hashlib
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

COMMIT = "a" * 40


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # Each repository is a mapping of file names to bytes, or the status that it is refused with.
        self.repositories = {}
        self.requests = []
        # While it is clear, downloads stall halfway.
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def downloads(self):
        return [
            path.split("/", 5)[5] for method, path in self.requests if method == "GET" and "/resolve/" in path
        ]

    def close(self):
        self.flowing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.command, self.path))
        parts = self.path.partition("?")[0].removeprefix("/api/models").strip("/").split("/", 4)
        repository = "/".join(parts[:2])
        files = self.server.repositories.get(repository, 404)
        if isinstance(files, int):
            self.answer(files, b"", {"X-Error-Code": {404: "RepoNotFound", 401: "GatedRepo"}.get(files, "")})
        elif len(parts) == 2:
            listing = {"id": repository, "siblings": [{"rfilename": name} for name in files]}
            self.answer(200, json.dumps(listing).encode(), {})
        else:
            etag = hashlib.sha256(parts[4].encode()).hexdigest()
            self.answer(200, files[parts[4]], {"X-Repo-Commit": COMMIT, "ETag": etag}, self.server.flowing)

    do_HEAD = do_GET

    def answer(self, status, body, headers, flowing=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            with suppress(ConnectionError):
                self.wfile.write(memoryview(body)[: len(body) // 2])
                if flowing:
                    flowing.wait()
                self.wfile.write(memoryview(body)[len(body) // 2 :])

    def log_message(self, *args):
        pass

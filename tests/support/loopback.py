"""An HTTP server on loopback, for the scripted services to build on."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Http:
    """A reply as it goes over the wire. A body that is not bytes or text is sent as JSON."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@contextmanager
def serving(respond):
    """Answer each request with `respond(path, headers, body) -> Http`. Yields the base URL."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = respond(self.path, self.headers, sent)
            body, headers = reply.body, dict(reply.headers)
            if not isinstance(body, str | bytes):
                body, headers["Content-Type"] = json.dumps(body), "application/json"
            body = body.encode() if isinstance(body, str) else body
            with suppress(ConnectionError):
                self.send_response(reply.status)
                for name, value in (headers | {"Content-Length": len(body)}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()

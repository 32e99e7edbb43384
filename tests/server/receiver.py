"""A server on loopback that takes the webhook's messages."""

import queue
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer


@contextmanager
def receiving():
    """Yields its address, what it has heard, and the statuses that it answers with before 204."""
    heard, statuses = queue.Queue(), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            heard.put((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(statuses.pop(0) if statuses else 204)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/key-in-path", heard, statuses
        finally:
            server.shutdown()

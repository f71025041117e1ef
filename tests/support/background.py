"""A server's parts with no scheduler, so that a test runs each job itself, and a receiver for webhooks."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from runreel.client import RunFilter
from runreel.conventions import Pricing
from runreel.masking import Masker
from runreel.server.auth.access import Access
from runreel.server.bodies import Budget
from runreel.server.context import Services
from runreel.store import Store
from runreel.store.folder import DataFolder
from tests.server.samples import sample_run


@contextmanager
def open_services(folder):
    data, masker, pricing = DataFolder(folder), Masker.from_settings(), Pricing.from_settings()
    try:
        with Access(data.path, "127.0.0.1") as access, Store(data, pricing, masker) as store:
            yield Services(store, masker, Budget(), access, access.catalog, pricing)
    finally:
        data.close()


def listed(services, project, *items):
    """Store spans or scores, and wait until their runs are in the lists."""
    services.store.add(project, items).result()
    services.store._indexer.catch_up(60)
    return services.store.runs(project, RunFilter(source="all")).runs


class Receiver(ThreadingHTTPServer):
    """`received` has (path, headers, body). `replies` are (status, headers) to give before 200s."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received, self.replies = [], []
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/s3cret-path"

    @property
    def bodies(self):
        return [json.loads(body) for _, _, body in self.received]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.received.append((self.path, self.headers, body))
        status, headers = self.server.replies.pop(0) if self.server.replies else (200, {})
        self.send_response(status)
        for name, value in {"Content-Length": "0", **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def fresh_run(*arguments, model=None, **options):
    """A sample run that starts now. `model` has more attributes for its last model call."""
    spans = sample_run(*arguments, **options)
    shift = time.time_ns() - spans[0].start_ns
    for span in spans:
        span.start_ns, span.end_ns = span.start_ns + shift, span.end_ns + shift
    spans[-1].attributes |= model or {}
    return spans

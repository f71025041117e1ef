"""Open a data folder and a port, and serve until told to stop."""

import gc
import hashlib
import logging
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

import msgspec
import uvicorn
from msgspec import Struct

from runreel import settings
from runreel.client.policies import Retention, Sampling
from runreel.conventions import Pricing
from runreel.masking import Masker, Rules
from runreel.model import RunreelError
from runreel.server.app import create_app
from runreel.server.auth.access import Access, AccessOptions, Welcome
from runreel.server.auth.options import catalog_url
from runreel.store import Store, deployment
from runreel.store.catalog import Catalog, policies, projects
from runreel.store.folder import DataFolder
from runreel.store.peers import Peers
from runreel.store.placement import Placement
from runreel.store.workers import usual_count

log = logging.getLogger(__name__)

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 4318
DEFAULT_GRPC_PORT = 4317


class Setup(Struct, kw_only=True):
    folder: Path
    """With `clickhouse` it is not used."""
    clickhouse: str | None = None
    new_masking_key: bool = False
    host: str = DEFAULT_HOST
    port: int = DEFAULT_PORT
    grpc: bool = True
    grpc_port: int | None = None
    """By default 4317 beside the default port, if it is free, and otherwise any free port."""
    workers: int | None = None
    """Processes that help with ingest; by default one for each core."""
    access: AccessOptions | None = None


class Ready(Struct):
    url: str
    grpc: str | None
    login: Welcome | None
    encrypted: bool
    retention: dict[str, Retention]
    sampling: dict[str, Sampling]
    data: str
    """The folder, or ClickHouse's address."""


def default_folder() -> Path:
    return settings.state_folder() / "data"


def serve(setup: Setup, on_ready: Callable[[Ready], None]) -> None:
    """Serve on this thread until SIGINT or SIGTERM."""
    os.umask(0o077)  # the engine makes its files itself
    with _opened(setup) as (server, listener, ready):
        # uvicorn raises the signal again when it has stopped, and the store must still close after that.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, server.handle_exit)
        sys.setswitchinterval(0.001)  # a commit needs the interpreter often, and briefly
        gc.freeze()
        gc.set_threshold(50_000, 20, 20)  # ingest makes many objects and almost no cycles
        on_ready(ready)
        log.info("Serving at %s", ready.url, extra={"fields": {"url": ready.url}})
        server.run([listener])
    log.info("Stopped")


@contextmanager
def serve_in_thread(
    folder: Path, host: str = DEFAULT_HOST, port: int = DEFAULT_PORT, options: AccessOptions | None = None
) -> Iterator[str]:
    """Serve in the background for the length of the block, and give the address. Port 0 takes a free one.

    gRPC is served beside the default port only, since no other would be known.
    """
    setup = Setup(folder=folder, host=host, port=port, grpc=port == DEFAULT_PORT, workers=0, access=options)
    with _opened(setup) as (server, listener, ready):
        thread = threading.Thread(target=server.run, args=([listener],), name="runreel-server", daemon=True)
        thread.start()
        try:
            yield ready.url
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def _opened(setup: Setup) -> Iterator[tuple[uvicorn.Server, socket.socket, Ready]]:
    masker, pricing, host = Masker.from_settings(), Pricing.from_settings(), setup.host
    workers = usual_count() if setup.workers is None else setup.workers
    options = setup.access or AccessOptions()
    with ExitStack() as stack:
        placement = deployment.placement_of(setup.clickhouse, catalog_url(options.catalog))
        passing = placement and stack.enter_context(tempfile.TemporaryDirectory(prefix="runreel-server-"))
        data = DataFolder(Path(passing) if passing else setup.folder)
        stack.callback(data.close)
        access = stack.enter_context(Access(data.path, host, options))
        catalog = access.catalog
        terms = partial(policies.terms, catalog)
        peers = stack.enter_context(_admitted(catalog, placement, pricing, setup.new_masking_key))
        in_force = partial(policies.pricing, catalog, pricing)
        store = stack.enter_context(Store(data, in_force(), masker, workers, terms, peers))
        if peers:
            peers.listeners.append(lambda: store.follow_pricing(in_force()))
        listener = stack.enter_context(_listen(host, setup.port))
        app = create_app(store, masker, access, pricing)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            lifespan="on",
            ws="none",
            timeout_keep_alive=75,
            timeout_graceful_shutdown=10,
        )
        name = f"[{host}]" if ":" in host else host
        address, port = listener.getsockname()[:2]
        url, grpc_url = f"http://{name}:{port}", None
        if setup.grpc:
            from runreel.server.grpc_ingest import Receiver

            usual = setup.grpc_port is None
            wanted = setup.grpc_port or (DEFAULT_GRPC_PORT if usual and setup.port == DEFAULT_PORT else 0)
            receiver = Receiver(store, access, app.state.services.budget)
            grpc_url = (
                f"http://{name}:{stack.enter_context(receiver.listening(address, wanted, or_any=usual))}"
            )
        names = projects.names(catalog)
        retention = {name: policies.RETENTION.get(catalog, name) for name in names}
        sampling = {name: policies.SAMPLING.get(catalog, name) for name in names}
        place = str(placement or setup.folder)
        ready = Ready(url, grpc_url, access.welcome(url), store.encrypted, retention, sampling, place)
        yield uvicorn.Server(config), listener, ready


@contextmanager
def _admitted(
    catalog: Catalog, placement: Placement | None, pricing: Pricing, new_masking_key: bool
) -> Iterator[Peers | None]:
    if not placement:
        deployment.admit_alone(catalog)
        yield None
        return
    with closing(deployment.admit_shared(catalog, placement, new_masking_key=new_masking_key)) as engine:
        common = msgspec.json.encode([settings.section("masking", Rules), pricing], order="sorted")
        peers = Peers(engine, catalog, own := hashlib.sha256(common).hexdigest()[:16])
        if others := [server.host for server in peers.known if server.is_alive and server.settings != own]:
            log.warning(
                "[masking] or [prices] differ from those on %s. Give all the same.", ", ".join(others)
            )
        yield peers


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError) as error:
        raise RunreelError(
            f"Runreel cannot listen on {host} port {port}: {error}\n  Choose another port with --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

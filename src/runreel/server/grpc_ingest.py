"""OTLP over gRPC, with the same masking, limits and promise as over HTTP."""

import logging
import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

import grpc

from runreel.model import RunreelError
from runreel.server.auth import Denied
from runreel.server.auth.access import Access
from runreel.server.bodies import Budget
from runreel.server.replies import export_reply
from runreel.store import Export, Store, TooLarge, Unavailable
from runreel.store.intake import MAX_BODY

log = logging.getLogger(__name__)

CALLS_AT_ONCE = 8  # the body of a call that waits is not read yet
STOP_WAIT = 10.0

Signal = Literal["traces", "logs", "metrics"]
_SERVICES: dict[Signal, str] = {
    "traces": "opentelemetry.proto.collector.trace.v1.TraceService",
    "logs": "opentelemetry.proto.collector.logs.v1.LogsService",
    "metrics": "opentelemetry.proto.collector.metrics.v1.MetricsService",
}
_OPTIONS = {
    "grpc.so_reuseport": 0,  # or two servers would share the port, and each get some of the spans
    "grpc.max_receive_message_length": MAX_BODY,
}


class Receiver:
    def __init__(self, store: Store, access: Access, budget: Budget) -> None:
        self._store, self._access, self._budget = store, access, budget

    @contextmanager
    def listening(self, host: str, port: int, *, or_any: bool) -> Iterator[int]:
        """Serve for the length of the block, and give the port. `host` is an IP address."""
        with ThreadPoolExecutor(CALLS_AT_ONCE, thread_name_prefix="runreel-grpc") as threads:
            server = grpc.server(threads, options=list(_OPTIONS.items()))
            for signal, service in _SERVICES.items():
                method = grpc.unary_unary_rpc_method_handler(partial(self._export, host, signal))
                server.add_generic_rpc_handlers(
                    [grpc.method_handlers_generic_handler(service, {"Export": method})]
                )
            if or_any and not _is_free(host, port):
                log.warning(
                    "Port %d is taken, so gRPC listens on another. Choose one with --grpc-port.", port
                )
                port = 0
            try:
                port = server.add_insecure_port(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
            except RuntimeError:
                raise RunreelError(
                    f"Runreel cannot listen for gRPC on {host} port {port}.\n"
                    "  Choose another port with --grpc-port, or do without with --no-grpc."
                ) from None
            server.start()
            try:
                yield port
            finally:
                server.stop(STOP_WAIT).wait()

    def _export(self, host: str, signal: Signal, body: bytes, context: Any) -> bytes:
        try:
            # Asked for 0.0.0.0, the library listens on every IPv6 address too.
            if context.peer().startswith("ipv6:") and ":" not in host:
                raise Denied(403, "This server listens on IPv4 only.")
            caller = self._access.admit_call(dict(context.invocation_metadata()), "ingest")
            if signal == "metrics":
                return b""
            with self._budget.share() as take:
                take(len(body))
                rejections = self._store.receive(caller.project or "", Export(signal, body)).result()
            return export_reply(signal, rejections).SerializeToString()
        except Denied as error:
            name = {401: "UNAUTHENTICATED", 429: "UNAVAILABLE"}.get(error.status_code, "PERMISSION_DENIED")
            message = error.detail
        except RunreelError as error:
            names = {Unavailable: "UNAVAILABLE", TooLarge: "RESOURCE_EXHAUSTED"}
            name, message = names.get(type(error), "INVALID_ARGUMENT"), str(error)
        context.set_code(grpc.StatusCode[name])
        context.set_details(message)
        return b""


def _is_free(host: str, port: int) -> bool:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError:
        return False
    return True

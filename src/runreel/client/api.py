"""Call the HTTP API. Every failure is a `RunreelError` that says what to do."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar, Unpack
from urllib.parse import quote, urlsplit

import msgspec

from runreel import settings
from runreel.client.access import PROJECT_HEADER
from runreel.client.options import ExportOptions, Filters, MetricsOptions, ScoreFields
from runreel.client.shapes import (
    ExportQuery,
    Metrics,
    MetricsQuery,
    NewScore,
    RunFilter,
    RunPage,
    RunSummary,
    Trace,
)
from runreel.model import Run, RunreelError, Score, Span

if TYPE_CHECKING:  # half of a command's start, which those that work offline are spared
    import httpx2

T = TypeVar("T")

PROTOBUF = "application/x-protobuf"
CONNECT_WAIT, WAIT, LONG_WAIT = 5, 60, 3600
"""Seconds of silence. A backup, an erasure or a check of all content may take long."""
PROJECT_VARIABLE = "RUNREEL_PROJECT"
PAGE = 200
PAUSES = (1, 2, 4, 8, 15, 30)
"""Seconds between attempts to send to a server that is busy."""


class ApiError(RunreelError):
    """The server refused a request with this HTTP `status`."""

    def __init__(self, message: str, status: int = 0) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """The arguments default to `RUNREEL_URL`, `RUNREEL_API_KEY` and `RUNREEL_PROJECT`.

    Wherever a run is asked for, its run id, its trace id or a unique beginning of either will do.
    """

    def __init__(
        self, url: str | None = None, api_key: str | None = None, project: str | None = None
    ) -> None:
        import httpx2

        self.url = (url or settings.server_url()).rstrip("/")
        headers = {}
        if key := _for_header(api_key or settings.api_key(), "The API key", "RUNREEL_API_KEY"):
            headers["Authorization"] = f"Bearer {key}"
        if project := _for_header(
            project or os.environ.get(PROJECT_VARIABLE), "The project", PROJECT_VARIABLE
        ):
            headers[PROJECT_HEADER] = project
        try:
            address = urlsplit(self.url)
            if address.scheme not in ("http", "https") or not address.hostname:
                raise ValueError("it must begin with http:// or https://")
            self._http = httpx2.Client(
                base_url=self.url, headers=headers, trust_env=not settings.is_loopback(address.hostname)
            )
        except (ValueError, httpx2.InvalidURL) as error:
            raise RunreelError(f"{self.url!r} is no server address: {error}. Check RUNREEL_URL.") from None

    def runs(
        self, q: str = "", *, limit: int = 50, cursor: str | None = None, **filters: Unpack[Filters]
    ) -> RunPage:
        """One page of runs, newest first. `filters` are the fields of `RunFilter`."""
        query = {**msgspec.to_builtins(RunFilter(q=q, **filters)), "limit": limit, "cursor": cursor or ""}
        return self._read(RunPage, self._request("GET", "/api/v1/runs", params=query))

    def iter_runs(self, q: str = "", **filters: Unpack[Filters]) -> Iterator[RunSummary]:
        """Every run that fits, newest first. A page is fetched when it is needed."""
        page = self.runs(q, limit=PAGE, **filters)
        yield from page.runs
        while page.next:
            page = self.runs(q, limit=PAGE, cursor=page.next, **filters)
            yield from page.runs

    def run(self, id: str) -> Run:
        return self._read(Run, self._request("GET", run_path(id)))

    def spans(self, id: str) -> Trace:
        """The run's spans, log records and scores as they are stored."""
        return self._read(Trace, self._request("GET", f"{run_path(id)}/spans"))

    def metrics(self, **options: Unpack[MetricsOptions]) -> Metrics:
        """Figures over runs. `options` are the fields of `MetricsQuery`: filters, `by`, `every`, `zone`."""
        query = msgspec.to_builtins(MetricsQuery(**options))
        return self._read(Metrics, self._request("GET", "/api/v1/metrics", params=query))

    def export(self, **options: Unpack[ExportOptions]) -> Iterator[bytes]:
        """A file of runs, piece by piece. `options` are the fields of `ExportQuery`."""
        query = msgspec.to_builtins(ExportQuery(**options))
        return self.stream("/api/v1/export", **query)

    def stream(self, path: str, **query: Any) -> Iterator[bytes]:
        import httpx2

        with closing(self._request("GET", path, LONG_WAIT, params=query, stream=True)) as reply:
            try:
                yield from reply.iter_bytes()
            except httpx2.HTTPError as error:
                raise RunreelError(
                    f"The download from {self.url} broke off: {error}\n  The server's log says why."
                ) from None

    def score(self, id: str, **fields: Unpack[ScoreFields]) -> Score:
        """Add a score. `fields` are those of `NewScore`; a person's verdict is its `label`."""
        return self.call(Score, "POST", f"{run_path(id)}/scores", NewScore(**fields))

    def send(self, spans: Sequence[Span]) -> None:
        """Store `spans`. They are on disk when this returns."""
        from runreel.otlp import encode_spans

        rejected, reason = self.send_otlp("traces", encode_spans(list(spans)))
        if rejected:
            raise RunreelError(f"The server rejected {rejected} spans: {reason}")

    def send_otlp(
        self, signal: Literal["traces", "logs"], body: bytes, *, json: bool = False
    ) -> tuple[int, str]:
        """Store an OTLP request, waiting for a busy server. Gives how many items were rejected, and why."""
        from runreel.client.status import read_rejections

        headers = {"Content-Type": "application/json" if json else PROTOBUF}
        pauses = iter(PAUSES)
        while True:
            try:
                reply = self._request("POST", f"/v1/{signal}", content=body, headers=headers)
            except ApiError as error:
                if error.status not in (429, 502, 503, 504) or (pause := next(pauses, None)) is None:
                    raise
                time.sleep(pause)
            else:
                return read_rejections(signal, reply.content, json=json)

    def call(self, kind: type[T], method: str, path: str, body: Any = None, **query: Any) -> T:
        """Any route of the API, with `body` sent as JSON and the reply read as `kind`."""
        options: dict[str, Any] = {
            "params": {k: v for k, v in msgspec.to_builtins(query).items() if v is not None} or None
        }
        if body is not None:
            options |= {"content": msgspec.json.encode(body), "headers": {"Content-Type": "application/json"}}
        return self._read(
            kind, self._request(method, path, WAIT if method == "GET" else LONG_WAIT, **options)
        )

    def download(self, path: str) -> bytes:
        return self._request("GET", path).content

    def is_runreel(self) -> bool:
        """Whether what answers at `url` is a Runreel server. Another program may hold the usual port."""
        try:
            return self.call(dict[str, object], "GET", "/healthz").get("status") == "ok"
        except RunreelError:
            return False

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(
        self, method: str, path: str, wait: float = WAIT, *, stream: bool = False, **options: Any
    ) -> "httpx2.Response":
        import httpx2

        timeout = httpx2.Timeout(wait, connect=CONNECT_WAIT)
        try:
            request = self._http.build_request(method, path, timeout=timeout, **options)
            reply = self._http.send(request, stream=stream)
            if not reply.is_success:
                reply.read()
        except httpx2.ReadTimeout:
            raise RunreelError(
                f"{self.url} gave no answer in {wait} s. Ask for less, or try again."
            ) from None
        except httpx2.HTTPError as error:
            raise RunreelError(
                f"No Runreel server answers at {self.url}: {error}\n"
                "  Start one with `runreel serve`, or set RUNREEL_URL to its address."
            ) from None
        if not reply.is_success:
            raise ApiError(self._reason(reply), reply.status_code)
        return reply

    def _reason(self, reply: "httpx2.Response") -> str:
        if reply.headers.get("content-type") == PROTOBUF:
            from runreel.client.status import read_status

            return read_status(reply.content)
        try:
            return str(reply.json()["message"])
        except (ValueError, KeyError, TypeError):
            return f"{self.url} answered {reply.status_code}. Check that RUNREEL_URL names a Runreel server."

    def _read(self, kind: type[T], reply: "httpx2.Response") -> T:
        try:
            return msgspec.json.decode(reply.content, type=kind)
        except msgspec.DecodeError as error:
            raise RunreelError(
                f"The reply from {self.url} cannot be read: {error}\n"
                "  Check that RUNREEL_URL names a Runreel server of this version."
            ) from None


def _for_header(value: str | None, what: str, variable: str) -> str:
    """The message does not quote the value, as the HTTP library's would."""
    value = (value or "").strip()
    if not (value.isascii() and value.isprintable()):
        raise RunreelError(f"{what} has a line break or a letter outside ASCII. Check {variable}.")
    return value


def run_path(id: str) -> str:
    if "/" in id or not id.strip(" ."):
        raise RunreelError(f"{id!r} cannot name a run. Use the trace id, which `runreel runs` lists.")
    return f"/api/v1/runs/{quote(id.strip(), safe='')}"

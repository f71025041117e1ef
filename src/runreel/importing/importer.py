"""Read files, hand each record to the reader that knows it, then send what had to wait."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec

from runreel.client import Client
from runreel.client.imports import ImportedScore, import_scores
from runreel.importing import collector, langfuse, phoenix
from runreel.importing.fields import Row, Unreadable
from runreel.importing.files import records
from runreel.importing.report import Report
from runreel.importing.sending import Sender
from runreel.importing.staging import Staging
from runreel.model import RunreelError, Span
from runreel.model import attributes as names
from runreel.otlp import encode_spans

Progress = Callable[[str, int, int], None]
"""Is told the stage, how much of it is done, and out of how much."""

SCORES_AT_ONCE = 500
SCORE_BYTES = 2 << 20


def import_files(
    client: Client,
    paths: Iterable[str | os.PathLike[str]],
    *,
    app: str | None = None,
    progress: Progress = lambda *_: None,
) -> Report:
    """Import files, and all files in folders. `app` names the application of Langfuse's and Phoenix's runs.

    A record that cannot be read is left out and counted. Only a missing file or a failing server raises.
    """
    files, report = _files(paths), Report()
    client.send_otlp("traces", b"")  # a wrong address or key shows before hours of reading
    with closing(Staging(report)) as staging, closing(Sender(client, report)) as sender:
        job = _Import(client, app, staging, sender, progress)
        job.read(files)
        job.send_traces()
        job.send_scores()
    return report


def _files(paths: Iterable[str | os.PathLike[str]]) -> list[Path]:
    found: list[Path] = []
    for path in map(Path, paths):
        if not path.exists():
            raise RunreelError(f"There is no file {path}. Nothing was imported.")
        inside = (file for file in sorted(path.rglob("*")) if file.is_file() and _is_data(file, path))
        found += inside if path.is_dir() else [path]
    return list(dict.fromkeys(found))


def _is_data(file: Path, folder: Path) -> bool:
    """Langfuse lists the files of each export under `manifests`."""
    return not any(part.startswith(".") or part == "manifests" for part in file.relative_to(folder).parts)


class _Import:
    def __init__(
        self, client: Client, app: str | None, staging: Staging, sender: Sender, progress: Progress
    ) -> None:
        self._client, self._app, self._staging, self._sender = client, app, staging, sender
        self._progress, self._report = progress, staging.report

    def read(self, files: list[Path]) -> None:
        done, total = 0, sum(file.stat().st_size for file in files)

        def reached(position: int) -> None:
            self._progress("Reading", done + position, total)

        for file in files:
            for place, record in records(file, reached):
                for row in _rows(record):
                    try:
                        self._take(row)
                    except (Unreadable, RecursionError) as error:
                        self._report.leave_out(f"{file}{', ' * bool(place)}{place}: {error}")
            self._report.files += 1
            done += file.stat().st_size
            reached(0)

    def _take(self, row: Any) -> None:
        if isinstance(row, Unreadable):
            raise row
        if isinstance(row, bytes):
            messages = collector.from_protobuf(row, self._report)
        elif not isinstance(row, dict):
            raise Unreadable("it is a lone value, and no record.")
        elif collector.is_otlp(row):
            messages = collector.from_json(row, self._report)
        elif (spans := phoenix.read(row, self._staging)) is not None:
            messages = [self._message(spans)]
        elif langfuse.stage(row, self._staging):
            messages = []
        else:
            fields = ", ".join(list(row)[:8])[:200] or "none"
            raise Unreadable(f"it is no record of OTLP, Langfuse or Phoenix. Its fields: {fields}.")
        for message in messages:
            self._sender.add(message)

    def _message(self, spans: list[Span]) -> collector.Message:
        for span in spans if self._app else ():
            span.resource = span.resource | {names.APP: self._app}
        return collector.Message("traces", False, encode_spans(spans), len(spans))

    def send_traces(self) -> None:
        total = self._staging.count("traces")
        for done, (trace, observations) in enumerate(self._staging.traces(), 1):
            for span in langfuse.joined(trace, observations):
                self._sender.add(self._message([span]))
            self._progress("Sending runs", done, total)
        self._sender.flush()

    def send_scores(self) -> None:
        done, total = 0, self._staging.count("scores")
        for batch in _batches(self._staging.scores()):
            if lost := [score for score in batch if not score.trace_id]:
                self._report.leave_out(
                    f"{len(lost):,} annotations are on spans, such as {lost[0].span_id}, that are in none "
                    "of these files. Import them together with the file of their spans.",
                    len(lost),
                )
            result = import_scores(self._client, [score for score in batch if score.trace_id])
            self._report.scores += result.added
            self._report.known_scores += result.known
            for reason in result.refused:
                self._report.leave_out(reason)
            self._progress("Sending scores", done := done + len(batch), total)


def _rows(record: Any) -> Iterator[Any]:
    """The rows of an API's page, or of a dataframe that was saved column by column."""
    if isinstance(record, list):
        yield from record
    elif not isinstance(record, dict):
        yield record
    elif isinstance(record.get("data"), list) and "id" not in record:
        yield from record["data"]
    elif isinstance(record.get("trace"), dict) and "observations" in record:  # a download from a trace's page
        yield record["trace"] | {"observations": record["observations"]}
    elif "scopeSpans" in record:  # an SDK's logging exporter writes one resource a line
        yield {"resourceSpans": [record]}
    elif isinstance(record.get("context.trace_id"), dict):
        columns: dict[str, Row] = {name: cells for name, cells in record.items() if isinstance(cells, dict)}
        for index in record["context.trace_id"]:
            yield {"context.span_id": index} | {name: cells.get(index) for name, cells in columns.items()}
    else:
        yield record


def _batches(scores: Iterable[ImportedScore]) -> Iterator[list[ImportedScore]]:
    batch: list[ImportedScore] = []
    size = 0
    for score in scores:
        batch.append(score)
        size += len(msgspec.json.encode(score))
        if len(batch) == SCORES_AT_ONCE or size > SCORE_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch

"""Bring in runs and scores from the Collector, Langfuse or Phoenix."""

import sys
import time
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from runreel.cli.administering import InProject
from runreel.cli.output import plain, print_json, say
from runreel.client import Client
from runreel.importing import Report, import_files
from runreel.replay.phrases import count


def command(
    files: Annotated[list[Path], Parameter(name="FILE")],
    /,
    *,
    app: str | None = None,
    project: InProject = None,
    json: bool = False,
) -> int:
    """Bring in runs and scores from the Collector, Langfuse or Phoenix.

    Give all files of an export in one command. Importing a file again adds nothing.
    Exit status: 0 all was imported, 2 something was left out or there was nothing.

    Parameters
    ----------
    files
        Files or folders: JSON, JSON lines, CSV, Parquet or protobuf, also under gzip or zstd.
    app
        The application's name, for runs from Langfuse and Phoenix.
    json
        Print the counts as JSON.
    """
    progress = _Progress()
    try:
        with Client(project=project) as client:
            report = import_files(client, files, app=app, progress=progress)
    finally:
        progress.clear()
    found = report.spans + report.log_records + report.scores + report.known_scores
    if json:
        print_json(report)
    else:
        _print(report, found)
    return 0 if found and not report.left_out else 2


def _print(report: Report, found: int) -> None:
    if found:
        counts = {"span": report.spans, "log record": report.log_records, "new score": report.scores}
        listed = ", ".join(count(number, noun) for noun, number in counts.items() if number) or "nothing new"
        say(f"Imported {listed} from {count(report.files, 'file')}.")
    else:
        say("Nothing was imported." if report.left_out else "The files hold no spans and no scores.")
    if report.known_scores:
        say(f"The server already had {count(report.known_scores, 'score')}.")
    for what, number in report.passed_over.items():
        say(f"Passed over {what}: {number:,}.")
    if report.left_out:
        lines = [f"Left out {count(report.left_out, 'record')}:", *report.problems]
        print(plain("\n  ".join(lines)), file=sys.stderr)


class _Progress:
    """One line that is rewritten on a terminal, and a line every few seconds in a log."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._every = 0.1 if self._live else 5
        self._shown = time.monotonic()

    def __call__(self, stage: str, done: int, total: int) -> None:
        if total and time.monotonic() - self._shown > self._every:
            self._shown = time.monotonic()
            self.clear()
            print(f"{stage}: {done / total:.0%}", end="" if self._live else "\n", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._live:
            print("\r\x1b[K", end="", file=sys.stderr)

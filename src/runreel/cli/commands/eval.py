"""Run a suite of cases, and gate it against a baseline."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import msgspec

from runreel.cli.eval_view import report_lines
from runreel.cli.output import print_json, say
from runreel.evals.gate.overrides import Request
from runreel.evals.reports import html as html_report
from runreel.evals.reports import junit as junit_report
from runreel.evals.reports import markdown as markdown_report
from runreel.evals.reports.report import Report
from runreel.evals.session import Options, run_suite
from runreel.evals.suite import Suite, case_files, configured_near
from runreel.model import RunreelError


def command(
    suite: Path,
    /,
    *,
    baseline: str | None = None,
    report: Path | None = None,
    markdown: Path | None = None,
    junit: Path | None = None,
    html: Path | None = None,
    bundles: Path | None = None,
    tag: list[str] | None = None,
    case: list[str] | None = None,
    compare: bool = False,
    concurrency: int | None = None,
    timeout: float | None = None,
    repeats: int | None = None,
    max_cost: float | None = None,
    max_tokens: int | None = None,
    resume: bool = False,
    override: list[str] | None = None,
    reason: str | None = None,
    by: str | None = None,
    no_server: bool = False,
    verbose: bool = False,
    json: bool = False,
) -> int:
    """Run a suite of cases, and gate it against a baseline.

    Parameters
    ----------
    suite
        The suite's YAML file.
    baseline
        A git ref, which is run beside the working tree, or a stored report.
    report
        Write the report as JSON. It can serve as a baseline.
    markdown
        Write it as a comment for a pull request.
    junit
        Write it as JUnit XML.
    html
        Write it as one self-contained page.
    bundles
        Write a bundle of each failed result into this folder.
    tag
        Run only cases with this tag or kind.
    case
        Run only the case with this id.
    compare
        Also run the suite's variants, and show them in one table.
    concurrency
        Calls at a time.
    timeout
        Seconds for one call.
    repeats
        Runs of each case on the first pass.
    max_cost
        Stop before spending more than this.
    max_tokens
        Stop before using more tokens than this.
    resume
        Keep the results of an eval that was interrupted.
    override
        Accept this axis's regression for this code, or let this uncalibrated judge decide.
    reason
        Why the override is right.
    by
        Who answers for the override; by default the CI's actor or git's user.
    no_server
        Send nothing to a server.
    verbose
        Show what the target prints.
    json
        Print the report as JSON.
    """
    if override and not (reason or "").strip():
        raise RunreelError("An override needs a reason. Add --reason TEXT.")
    if baseline is not None and not baseline.strip():
        raise RunreelError("--baseline is empty. Name a git ref or a report.")
    forms = [
        (report, _as_json),
        (markdown, markdown_report.render),
        (junit, junit_report.render),
        (html, html_report.render),
    ]
    outputs = [(path, render) for path, render in forms if path]
    limits = {"concurrency": concurrency, "timeout": timeout, "max_cost": max_cost, "max_tokens": max_tokens}
    read = Suite.read(suite, missing_ok=False, repeats=repeats, **limits).only(tag or [], case or [])
    taken = {path.resolve() for path in (suite, *case_files(suite, read.settings))}
    for path, _ in outputs:
        if path.is_dir() or path.resolve() in taken:
            raise RunreelError(f"A report cannot be written to {path}. Name a new file.")
        taken.add(path.resolve())
        path.parent.mkdir(parents=True, exist_ok=True)
    with configured_near(suite), _interruptible(), _progress() as progress, redirect_stdout(sys.stderr):
        options = Options(
            baseline=baseline,
            compare=compare,
            override=Request(override, reason or "", by) if override else None,
            resume=resume,
            bundles=bundles,
            publish=not no_server,
            verbose=verbose,
            progress=progress,
        )
        result = run_suite(read, options)
    for path, render in outputs:
        if baseline and path.resolve() == Path(baseline).resolve() and not result.gate.passed:
            result.notes.append(
                f"{path} was not replaced, since it is the baseline and the gate did not pass."
            )
        else:
            path.write_text(render(result), encoding="utf-8")
    if json:
        print_json(result)
    else:
        say("\n".join(report_lines(result)))
    return result.exit_status


def _as_json(report: Report) -> str:
    return msgspec.json.format(msgspec.json.encode(report)).decode() + "\n"


@contextmanager
def _interruptible() -> Iterator[None]:
    """A cancelled CI job ends as Ctrl-C does: its workers and checkout are cleared away."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler) if is_main else None
    try:
        yield
    except KeyboardInterrupt:
        print(
            "\nInterrupted. What has finished is kept: run the same command with --resume.", file=sys.stderr
        )
        raise
    finally:
        if earlier is not None:
            signal.signal(signal.SIGTERM, earlier)


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """One line that is rewritten in a terminal, and a line now and then in a log."""
    live = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
    started = shown = time.monotonic()

    def show(done: int, planned: int) -> None:
        nonlocal shown
        if (now := time.monotonic()) - shown >= (0.1 if live else 10):
            shown = now
            line = f"{done:,} of {planned:,} calls, {now - started:.0f} s"
            print(f"\r\x1b[K{line}" if live else line, end="" if live else "\n", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if live:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

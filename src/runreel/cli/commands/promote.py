"""Make a run, or the runs that a filter finds, golden cases."""

import shlex
from contextlib import suppress
from itertools import islice
from pathlib import Path

import msgspec

from runreel.cli.output import print_json, say
from runreel.client import Client, RunFilter
from runreel.evals import selection
from runreel.evals.cases.case import Kind
from runreel.evals.promotion import Wishes, promote
from runreel.evals.suite import Suite, configured_near
from runreel.model import Run, RunreelError
from runreel.replay import Bundle
from runreel.replay.phrases import count

MOST_LISTED, FEWEST_READ = 2000, 100


def command(
    *runs: str,
    suite: Path = Path("suite.yaml"),
    where: list[str] | None = None,
    limit: int = 20,
    expected: str | None = None,
    contains: list[str] | None = None,
    excludes: list[str] | None = None,
    rubric: str | None = None,
    id: str | None = None,
    tag: list[str] | None = None,
    kind: Kind = "typical",
    cause: str | None = None,
    no_bundle: bool = False,
    json: bool = False,
) -> None:
    """Make a run, or the runs that a filter finds, golden cases.

    Parameters
    ----------
    runs
        Run ids, trace ids or .reel files.
    suite
        The suite to add to. It is made if it does not exist.
    where
        A filter in place of ids, as in `runreel runs`: verdict=wrong, cause=tool_failure, q=WORDS.
    limit
        The most cases to take from a filter.
    expected
        The right answer.
    contains
        Text that a right answer holds.
    excludes
        Text that it does not hold.
    rubric
        What makes an answer right, for a judge or a reader.
    id
        The case's id.
    tag
        A tag for the case.
    kind
        Its place in the suite's mix.
    cause
        The cause that it guards against; by default the run's latest.
    no_bundle
        Freeze nothing: the case calls the real tools each time that it runs.
    json
        Print the new cases as JSON.
    """
    if bool(runs) == bool(where):
        raise RunreelError("Name a run, or give a filter such as --where verdict=wrong.")
    if len(runs) != 1 and (id or expected is not None):
        raise RunreelError("--id and --expected are for one run.")
    if limit < 1:
        raise RunreelError("--limit must be 1 or more.")
    wishes = Wishes(
        id=id,
        expected=expected,
        contains=contains or [],
        excludes=excludes or [],
        rubric=rubric,
        tags=tag or [],
        kind=kind,
        cause=cause,
        freeze=not no_bundle,
    )
    notes: list[str] = []
    with configured_near(suite), Client() as client:
        chosen = _choose(client, where, suite, limit, notes) if where else runs
        bundles = [_bundle(client, run) for run in chosen]
        file, cases = promote(suite, bundles, wishes) if bundles else (suite, [])
    if held := len(bundles) - len(cases):
        notes.append(f"{count(held, 'run')} already in the suite, and left as it is.")
    if any(case.expected is None and not case.evaluators for case in cases):
        notes.append(
            "A case with no `expected` only checks that the bad answer is not repeated. Add the right one."
        )
    gaps = (gap for bundle in bundles for gap in bundle.manifest.replay_gaps if cases and not no_bundle)
    notes += [f"A bundle cannot be fully replayed: {gap}" for gap in dict.fromkeys(gaps)]
    if json:
        print_json({"suite": str(suite), "file": str(file), "cases": cases, "notes": notes})
        return
    for case in cases:
        say(f"Added {case.id} to {file}" + (f", with {file.parent / case.bundle}." if case.bundle else "."))
    say("\n".join([*notes, f"Run the suite: runreel eval {shlex.quote(str(suite))}"]))


def _bundle(client: Client, run: str) -> Bundle:
    if run.lower().endswith(".reel") or Path(run).is_file():
        return Bundle.read(run)
    trace = client.spans(run)
    return Bundle.pack(trace.spans, trace.logs, trace.scores)


def _choose(client: Client, where: list[str], suite: Path, limit: int, notes: list[str]) -> list[str]:
    try:
        written = dict((item if "=" in item else f"q={item}").split("=", 1) for item in where)
        for name in written.keys() & {"since", "until"}:
            written[name] += "T00:00:00" * ("T" not in written[name])
        filters = msgspec.to_builtins(msgspec.convert(written, RunFilter, strict=False))
    except msgspec.ValidationError as error:
        raise RunreelError(
            f"In --where: {error}. The filters are {', '.join(RunFilter.__struct_fields__)}."
        ) from None
    listed = list(islice(client.iter_runs(**filters), MOST_LISTED))
    rows = selection.shortlist(listed, max(FEWEST_READ, 5 * limit))
    read = (client.run(row.trace_id) for row in rows)
    found = [run for run in read if run.input is not None or run.question]
    if not found:
        raise RunreelError(f"No run with content matches {' '.join(where)} at {client.url}.")
    held: list[Run] = []
    for case in Suite.read(suite, missing_ok=True).cases if suite.exists() else ():
        with suppress(RunreelError):  # it has expired
            held += [client.run(case.source_run)] if case.source_run else []
    distinct = selection.without_duplicates(found, held)
    chosen = selection.spread(distinct, limit)
    if len(rows) < len(listed):
        notes.append(f"The {len(rows):,} most varied of the newest {len(listed):,} runs were read.")
    notes.append(
        f"Of {count(len(found), 'run')}, {len(found) - len(distinct)} repeated a fault, "
        f"and {len(distinct) - len(chosen)} did not fit in --limit {limit}."
    )
    return [run.trace_id for run in chosen]

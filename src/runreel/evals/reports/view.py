"""What a person reads of a report, in order. The terminal, Markdown and HTML only lay it out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from runreel.client.display import duration, money
from runreel.evals.reports import phrases
from runreel.evals.reports.report import Axis, CaseResult, Report, Side, Trial
from runreel.evals.sample import as_text
from runreel.replay.phrases import count, some

_STATUS = {"passed": "ok", "noise": "within noise", "advisory": "uncalibrated"}


@dataclass(frozen=True)
class Output:
    label: str
    text: str
    record: str
    """How its runs went, where there were several."""
    url: str | None
    faults: list[str]
    bundle: str | None


@dataclass(frozen=True)
class Card:
    id: str
    tags: list[str]
    input: str
    expected: str
    outputs: list[Output]


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    cards: list[Card]


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    tones: list[str] = field(default_factory=list)
    """Each row's status, where it has one."""


def headline(report: Report) -> str:
    if report.gate.status == "undecided":
        return "Could not decide"
    overridden = any(row.status == "overridden" for row in (*report.gate.axes, *report.gate.tags))
    verdict = "failed" if not report.gate.passed else "passed by override" if overridden else "passed"
    return f"Gate {verdict}" if report.baseline or not report.gate.passed else "Suite ran"


def subtitle(report: Report) -> str:
    side = report.candidate
    counts = [f"{side.passed:,} of {count(len(report.cases), 'case')} pass{'es' * (len(report.cases) == 1)}"]
    counts += [
        f"{len(ids)} {name}" for name in ("broken", "fixed", "flaky") if (ids := getattr(report, name))
    ]
    counts += [count(side.errors, "error")] if side.errors else []
    against = f", against {_named(report.baseline)}" if report.baseline else ""
    return f"{report.suite}: {', '.join(counts)}{against}"


def footer(report: Report) -> str:
    again = f", {report.extra_calls:,} of them to check changes" if report.extra_calls else ""
    spent = f"; spent {money(report.spent, report.currency)}" if report.spent else ""
    return f"{count(report.calls, 'call')} in {report.seconds:.1f} s{again}{spent}."


def sections(report: Report, statuses: Sequence[str]) -> Iterator[Section]:
    titles = {"error": "Errors", "failed": "Failing", "passed": "Passing", "not_run": "Not run"}
    for status in statuses:
        if cases := [case for case in report.cases if case.status == status]:
            title = f"{titles.get(status, status.capitalize())} ({len(cases):,})"
            yield Section(status, title, [card(case) for case in cases])


def card(case: CaseResult) -> Card:
    sides = [
        ("Before", case.baseline, case.status == "broken"),
        ("Now", case.candidate, case.status == "fixed"),
    ]
    sides += [(name, trials, False) for name, trials in case.variants.items()]
    outputs = [_output(label, trials, passing) for label, trials, passing in sides if trials]
    return Card(case.id, case.tags, as_text(case.input), as_text(case.expected), outputs)


def _output(label: str, trials: list[Trial], passing: bool) -> Output:
    """Shows a trial that bears out the case's status."""
    trial = next((trial for trial in trials if trial.passed is passing), trials[0])
    faults = [f"error: {trial.error}"] if trial.error is not None else []
    for e in trial.evaluations:
        if e.error is not None:
            faults.append(f"{e.evaluator} could not score it: {e.error}")
        elif e.points is not None and e.points < 1:
            said = "failed" if e.passed is False else f"gave {e.points:.2f}"
            faults.append(f"{e.evaluator} {said}" + (f": {e.explanation}" if e.explanation else ""))
    record = f"{sum(bool(t.passed) for t in trials)} of {len(trials)} passed" if len(trials) > 1 else ""
    return Output(label, trial.answer or as_text(trial.output), record, trial.url, faults, trial.bundle)


def tables(report: Report, every_tag: bool = False) -> Iterator[Table]:
    gate = report.gate
    if gate.axes:
        tags = [row for row in gate.tags if not every_tag and row.status != "passed"]
        yield _axes("Axes", [*gate.axes, *tags], report.currency)
    if every_tag and gate.tags:
        yield _axes("Tags", gate.tags, report.currency)
    if not gate.axes or report.variants or every_tag:
        yield side_by_side(
            [*filter(None, [report.baseline]), report.candidate, *report.variants], report.currency
        )


def _axes(title: str, rows: list[Axis], currency: str) -> Table:
    cells = [
        [
            phrases.title(row),
            f"{row.cases:,}",
            phrases.amount(row, row.baseline, currency),
            phrases.amount(row, row.candidate, currency),
            phrases.change(row, row.change),
            " to ".join(phrases.change(row, end) for end in row.interval or ()),
            phrases.limit(row),
            _STATUS.get(row.status, row.status),
        ]
        for row in rows
    ]
    header = ["Axis", "Cases", "Before", "Now", "Change", "95% interval", "Limit", "Verdict"]
    return Table(title, header, cells, [row.status for row in rows])


def side_by_side(sides: Sequence[Side], currency: str) -> Table:
    rows = [["cases that pass", *(f"{side.passed:,} of {side.cases:,}" for side in sides)]]
    for axis in dict.fromkeys(axis for side in sides for axis in side.axes):
        rows.append([axis, *(phrases.level(side.axes.get(axis)) for side in sides)])
    names = sorted({name for side in sides for name in side.evaluators})
    for name in names if len(names) > 1 or len(rows) == 1 else ():
        rows.append([f"by {name}", *(phrases.level(side.evaluators.get(name)) for side in sides)])
    measures = {
        "errors": lambda side: side.errors and str(side.errors),
        "cost per case": lambda side: (side.cost or side.tokens) and money(side.cost, currency),
        "tokens per case": lambda side: side.tokens and f"{side.tokens:,.0f}",
        "p50 latency": lambda side: side.p50_ms and duration(side.p50_ms),
        "p95 latency": lambda side: side.p95_ms and duration(side.p95_ms),
        "models": lambda side: some(sorted({name for names in side.models.values() for name in names})),
    }
    for name, shown in measures.items():
        if any(cells := [shown(side) or "" for side in sides]):  # type: ignore[no-untyped-call]
            rows.append([name, *cells])
    return Table("Side by side" if len(sides) > 1 else "Results", ["", *(side.name for side in sides)], rows)


def remarks(report: Report) -> Iterator[str]:
    for override in report.gate.overrides:
        at = f" at {override.commit[:12]}" if override.commit else ""
        yield f"Override of {override.axis} by {override.who}{at}: {override.why}"
    for change in report.model_changes:
        yield f"The model {change.requested} changed from {some(change.before)} to {some(change.after)}."
    for name in ("added", "removed", "edited"):
        if ids := getattr(report, name):
            yield f"{count(len(ids), 'case')} {name}: {some(ids)}."
    yield from report.notes


def _named(side: Side) -> str:
    return side.name + (
        f" ({side.commit[:8]})" if side.commit and not side.commit.startswith(side.name) else ""
    )

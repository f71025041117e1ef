"""A comparison as text: where the runs part, whether it is fair, the steps, and the totals."""

from collections.abc import Iterator
from itertools import groupby

from runreel.client import display
from runreel.model import Score
from runreel.replay.diff.result import Diff, Row, StepSide
from runreel.replay.lines import change_lines, level_lines, shift_lines
from runreel.replay.phrases import count, paragraphs

_MOST_SHOWN = 40
_SIGNS = {"same": "=", "changed": "~", "only_a": "-", "only_b": "+"}


def render_diff(diff: Diff, everything: bool = False) -> str:
    warned = {warning.text for warning in diff.warnings}
    return paragraphs(
        _verdict(diff),
        (f"Unfair: {warning.text}" for warning in diff.warnings),
        shift_lines([shift for shift in diff.conditions if shift.text not in warned]),
        _steps(diff, everything),
        level_lines(diff.levels, "A", "B"),
        _totals(diff),
    )


def _verdict(diff: Diff) -> Iterator[str]:
    for name, side in (("A", diff.a), ("B", diff.b)):
        release = f", release {side.release}" if side.release else ""
        yield f"{name}: {side.run_id}, {side.started_at:%Y-%m-%d %H:%M} UTC{release}"
    if (row := diff.first_difference) is None:
        yield "No step differs."
    else:
        where = "the input" if row.kind == "input" else f"step {row.number}, {_title(row)}"
        yield f"The runs first differ at {where}. Changes read [-A-]{{+B+}}."


def _title(row: Row) -> str:
    name = " / ".join(dict.fromkeys(side.name for side in (row.a, row.b) if side))
    alone = "" if row.a and row.b else f" (only in {'A' if row.a else 'B'})"
    return (name if name == row.kind else f"{row.kind} {name}") + alone


def _steps(diff: Diff, everything: bool) -> Iterator[str]:
    shown = 0
    for same, group in groupby(diff.steps, lambda row: row.status == "same"):
        rows = list(group)
        if same and len(rows) > 3 and not everything:
            yield f"= {count(len(rows), 'step')}, the same"
            continue
        for row in rows:
            if shown == _MOST_SHOWN and not everything:
                if left := sum(other.status != "same" for other in diff.steps[row.number :]):
                    yield f"and {count(left, 'more differing step')}; --all lists every step"
                return
            shown += not same
            figures = " → ".join(
                filter(None, (_figures(row.a, diff.a.cost.currency), _figures(row.b, diff.b.cost.currency)))
            )
            yield f"{_SIGNS[row.status]} {row.number} {_title(row)}" + (f"  ({figures})" if figures else "")
            yield from change_lines(row.changes)


def _figures(side: StepSide | None, currency: str) -> str:
    if side is None or side.latency_ms is None:
        return ""
    return display.duration(side.latency_ms) + (
        f", {display.money(side.cost, currency)}" if side.cost else ""
    )


def _totals(diff: Diff) -> Iterator[str]:
    a, b = diff.a, diff.b
    comparable = a.cost.currency == b.cost.currency
    rows = [
        ("", "A", "B", ""),
        ("Outcome", a.outcome, b.outcome, ""),
        (
            "Latency",
            display.duration(a.latency_ms),
            display.duration(b.latency_ms),
            _rise(a.latency_ms, b.latency_ms),
        ),
        ("Cost", display.cost(a.cost), display.cost(b.cost), _rise(a.cost.total, b.cost.total) * comparable),
        ("Tokens", display.tokens(a.usage), display.tokens(b.usage), ""),
        *((f"{pair.evaluator} ({pair.axis})", _result(pair.a), _result(pair.b), "") for pair in diff.scores),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _rise(before: float | None, after: float | None) -> str:
    return f"{round(100 * (after / before - 1)):+}%" if before and after is not None else ""


def _result(score: Score | None) -> str:
    return display.result(score) if score else "not scored"

"""Compare two runs."""

from collections.abc import Iterator

from runreel.model import Run, Score
from runreel.replay.alignment import align
from runreel.replay.conditions import generations
from runreel.replay.diff.result import Diff, Row, ScorePair, Side, Unfairness
from runreel.replay.diff.steps import Compared, compared_steps
from runreel.replay.difference import changes
from runreel.replay.levels import Levels, judge_levels, judge_scores
from runreel.replay.order import lined_up

_GIST = ("query", "order", "arguments", "result", "reply", "input", "output", "error", "refused")


def diff_runs(a: Run, b: Run) -> Diff:
    """Steps are paired by what they were given, then by name, and model calls at last by position."""
    keys = Compared.asking, lambda step: (step.kind, step.side.name)
    pairs = align(
        *lined_up(compared_steps(a), compared_steps(b), *keys),
        *keys,
        lambda step: step.kind if step.kind in ("model", "retriever") else id(step),
    )
    rows = [_row(number, *pair) for number, pair in enumerate(pairs)]
    levels, scores = judge_levels(a, b), _scores(a, b)
    checked = [
        (p.evaluator, p.a.passed, p.b.passed) for p in scores if p.a and p.b and p.a.version == p.b.version
    ]
    judged = [(name, old, new) for name, old, new in checked if old is not None and new is not None]
    judge_scores(
        levels.meaning, {name: old for name, old, _ in judged}, {name: new for name, _, new in judged}
    )
    first = next((row for row in rows if row.status != "same"), None)
    return Diff(
        same=first is None,
        a=_side(a),
        b=_side(b),
        first_difference=first,
        warnings=list(_warnings(a, b, levels, scores)),
        levels=levels,
        steps=rows,
        scores=scores,
    )


def _row(number: int, a: Compared | None, b: Compared | None) -> Row:
    if a and b:
        old, new = a.given | a.gave, b.given | b.gave
        marked = [] if old == new else [c for key in old | new for c in changes(*_at(key, old, new))]
        status = "changed" if marked else "same"
        return Row(number=number, kind=a.kind, status=status, a=a.side, b=b.side, changes=marked)  # type: ignore[arg-type]
    only = a or b
    assert only
    content = {key: value for key, value in (only.given | only.gave).items() if key in _GIST}
    return Row(
        number=number,
        kind=only.kind,
        status="only_a" if a else "only_b",
        a=a.side if a else None,
        b=b.side if b else None,
        changes=changes(content, {}) if a else changes({}, content),
    )


def _at(key: str, *sides: dict[str, object]) -> list[dict[str, object]]:
    return [{key: side[key]} if key in side else {} for side in sides]


def _side(run: Run) -> Side:
    return Side(**{name: getattr(run, name) for name in Side.__struct_fields__})


def _scores(a: Run, b: Run) -> list[ScorePair]:
    old, new = _latest(a), _latest(b)
    return [ScorePair(*key, old.get(key), new.get(key)) for key in old | new]


def _latest(run: Run) -> dict[tuple[str, str], Score]:
    results = (
        score for score in run.scores if (score.passed, score.value, score.label) != (None, None, None)
    )
    return {(s.evaluator, s.axis): s for s in sorted(results, key=lambda score: score.created_at)}


def _warnings(a: Run, b: Run, levels: Levels, scores: list[ScorePair]) -> Iterator[Unfairness]:
    if a.question and b.question and a.question.split() != b.question.split():
        yield Unfairness("question", "The runs answer different questions.")
    for shift in levels.actions.differences:
        if shift.what == "tools" or shift.what == "tool_schema" or shift.what == "prompt":
            yield Unfairness(shift.what, shift.text)
    if a.signals.retries != b.signals.retries:
        yield Unfairness("retries", f"Retries: {a.signals.retries} in A, {b.signals.retries} in B.")
    if a.signals.fallbacks or b.signals.fallbacks:
        yield Unfairness("fallbacks", f"Fallbacks: {a.signals.fallbacks} in A, {b.signals.fallbacks} in B.")
    for name, run in (("A", a), ("B", b)):
        if not has_content(run):
            yield Unfairness("content", f"Run {name} lacks content, so its words cannot be compared.")
    for pair in scores:
        if pair.a and pair.b and pair.a.version != pair.b.version:
            yield Unfairness("evaluator", f"The runs were scored by different versions of {pair.evaluator}.")


def has_content(run: Run) -> bool:
    calls = generations(run)
    told = (
        calls
        or run.tool_calls
        or run.question
        or run.answer
        or run.input is not None
        or run.output is not None
    )
    return run.content == "kept" and bool(told) and all(call.messages for call in calls)

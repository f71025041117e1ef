"""The lines that reports of replays, comparisons and bisections have in common."""

from collections.abc import Iterable, Iterator

from runreel.replay.conditions import Shift
from runreel.replay.difference import Change
from runreel.replay.levels import Levels
from runreel.replay.meaning import Disagreement
from runreel.replay.phrases import brief, indented, listed

_CONDITIONS = {
    "model": "model",
    "resolved_model": "resolved model",
    "parameter": "parameters",
    "tools": "tools on offer",
    "tool_schema": "tool schema",
    "tool_order": "tool calls",
}


def change_lines(changes: Iterable[Change]) -> Iterator[str]:
    for change in changes:
        yield f"    {change.path}{': ' if change.path else ''}{indented(change.text, 6)}"


def shift_lines(shifts: list[Shift]) -> Iterator[str]:
    return listed([(shift.text, *change_lines(shift.changes)) for shift in shifts])


def level_lines(levels: Levels, first: str, second: str) -> Iterator[str]:
    """`first` and `second` name the two sides."""
    shifts = levels.actions.differences
    differing = ", ".join(dict.fromkeys(_CONDITIONS.get(s.what, s.what) for s in shifts if not s.intended))
    same = "same, apart from what you changed" if shifts else "same"
    yield f"1. Actions: {same if levels.actions.same else 'differ'}{differing and f' ({differing})'}"
    yield f"2. Meaning: {'same' if levels.meaning.same else 'differs'}"
    words = {True: "passes", False: "fails", None: "does not apply"}
    for check in levels.meaning.scores:
        yield f"     {check.evaluator} {words[check.before]} in {first} and {words[check.after]} in {second}"
    found = listed([[_disagreement(one, first, second)] for one in levels.meaning.differences])
    yield from (f"     {line}" for line in found)
    yield f"3. Text:    {'equal' if levels.text.same else 'not equal'}"


def _disagreement(found: Disagreement, first: str, second: str) -> str:
    where = f"{found.path}: " if found.path else ""
    if found.kind == "wording":
        return f"{where}the wording differs"
    if found.before is not None and found.after is not None:
        return f"{where}{brief(found.before)} in {first}, {brief(found.after)} in {second}"
    kind = "" if found.kind in ("value", "no_data") else f"{found.kind} "
    side = first if found.after is None else second
    return f"{where}only in {side}: {kind}{brief(found.before or found.after or '')}"

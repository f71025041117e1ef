"""Choose which of many runs become cases: one of each fault, spread over the kinds of request."""

import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import zip_longest
from typing import TypeVar

from runreel.client import RunSummary
from runreel.evals.likeness import Alike
from runreel.evals.sample import as_text
from runreel.model import Run
from runreel.model.score import PASSES, standing

T = TypeVar("T")


def verdict_of(run: Run) -> str | None:
    """The latest that a person gave. That another step was right says nothing of the answer."""
    answering = {run.root_span_id, *(call.span_id for call in run.model_calls[-1:])}
    given = [
        score.label
        for score in standing(run.scores)
        if score.kind == "human"
        and score.label
        and (score.span_id in answering or not PASSES.get(score.label))
    ]
    return given[-1] if given else None


def shortlist(runs: Sequence[RunSummary], size: int) -> list[RunSummary]:
    """The runs worth reading in full: all of a few, and of many as varied a choice as their rows show."""
    if len(runs) <= size:
        return list(runs)
    groups: dict[Hashable, list[RunSummary]] = defaultdict(list)
    texts: dict[Hashable, Alike] = defaultdict(Alike)
    repeats: list[RunSummary] = []
    for run in sorted(runs, key=lambda run: _grave(run.verdict, run.outcome, run.cost), reverse=True):
        signs = frozenset(run.causes), frozenset(run.failed_evaluators), run.verdict, run.outcome
        key = signs, run.app, run.feature, run.spans, _script(run.question)
        repeated = texts[key].add(run.trace_id, f"{run.question}\n{run.answer}")
        (repeats if repeated else groups[key]).append(run)
    return [*_in_turn(list(groups.values())), *repeats][:size]


def without_duplicates(runs: Sequence[Run], held: Sequence[Run] = ()) -> list[Run]:
    """Runs repeat a fault if they show its signs and ask or answer alike. `held` are cases already."""
    questions: dict[Hashable, Alike] = defaultdict(Alike)
    answers: dict[Hashable, Alike] = defaultdict(Alike)
    kept = []
    for number, run in enumerate([*held, *sorted(runs, key=_gravity, reverse=True)]):
        fault, request = _fault(run), _request(run)
        asked = questions[fault, _evidence(run)].add(run.run_id, run.question or as_text(run.input))
        # One stock answer to unlike requests, such as "I do not know", is not one fault.
        specific = _evidence(run) or run.documents
        said = answers[fault, request, _evidence(run)].add(run.run_id, run.answer or "") if specific else None
        if number >= len(held) and not asked and not said:
            kept.append(run)
    return kept


def spread(runs: Sequence[Run], limit: int) -> list[Run]:
    """Each fault gets a place before any gets two, the gravest first. So does each kind of request."""
    faults: dict[Hashable, dict[Hashable, list[Run]]] = defaultdict(lambda: defaultdict(list))
    for run in sorted(runs, key=_gravity, reverse=True):
        faults[_fault(run), run.feature][_request(run)].append(run)
    return _in_turn([_in_turn(list(requests.values())) for requests in faults.values()])[:limit]


def _in_turn(groups: list[list[T]]) -> list[T]:
    return [run for row in zip_longest(*groups) for run in row if run is not None]


def _gravity(run: Run) -> tuple[bool, bool, float]:
    return _grave(verdict_of(run), run.outcome, run.cost.total)


def _grave(verdict: str | None, outcome: str, cost: float | None) -> tuple[bool, bool, float]:
    return verdict == "unsafe", outcome != "success", cost or 0.0


def _fault(run: Run) -> Hashable:
    causes = frozenset(cause for score in run.scores for cause in score.causes)
    failed = frozenset(
        score.evaluator for score in run.scores if score.passed is False and score.kind != "human"
    )
    errors = frozenset((step.name, step.error.partition(":")[0]) for step in run.steps if step.error)
    return run.app, verdict_of(run), run.outcome, causes, failed, errors


def _evidence(run: Run) -> frozenset[tuple[str, frozenset[str]]]:
    """The tools that were called, with the arguments that did not come from the user."""
    asked = as_text(run.input).casefold()
    values = ((c.name, c.arguments.values() if isinstance(c.arguments, dict) else ()) for c in run.tool_calls)
    return frozenset(
        (name, frozenset(t for t in map(as_text, given) if t.casefold() not in asked))
        for name, given in values
    )


def _request(run: Run) -> Hashable:
    top = run.documents[0].id if run.documents and not run.tool_calls else None
    return run.feature, _script(run.question), frozenset(call.name for call in run.tool_calls), top


def _script(text: str | None) -> str:
    letters = [unicodedata.name(c, "").partition(" ")[0] for c in (text or "")[:200] if c.isalpha()]
    return max(sorted(set(letters)), key=letters.count, default="")

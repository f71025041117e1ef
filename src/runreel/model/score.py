"""A judgement of one step of one run. Scores are added, never changed."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal, get_args

from msgspec import Struct

ScoreKind = Literal["human", "judge", "code"]
Verdict = Literal["correct", "acceptable", "wrong", "unsafe", "needs_follow_up"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
CAUSES = ("retrieval_missing", "retrieval_wrong", "tool_failure", "generation_ungrounded", "policy_failure")
PASSES = {"correct": True, "acceptable": True, "wrong": False, "unsafe": False}
COMPLAINT = "complaint"
"""The evaluator of an end user's complaint."""
DIAGNOSIS = "diagnosis"
"""The evaluator under which a server keeps a run's causes. The latest stands, and it judges nothing."""


class Score(Struct, kw_only=True):
    """The result is any of `passed`, `value` and `label`; a score with none of them is a note."""

    id: str
    run_id: str
    trace_id: str
    span_id: str
    evaluator: str
    version: str
    kind: ScoreKind
    created_at: datetime
    axis: str = "quality"
    passed: bool | None = None
    value: float | None = None
    label: str | None = None
    """For a person's review, a `Verdict`."""
    causes: list[str] = []
    explanation: str | None = None
    role: str | None = None
    """The reviewer's role; a human score always has one."""
    author: str | None = None
    cost: float | None = None
    details: dict[str, Any] = {}
    """The evaluator's own evidence, such as what a judge was given. Content, like `explanation`."""


def standing(scores: Iterable[Score], *, every_version: bool = False) -> list[Score]:
    """The judgements that still count, oldest first.

    A result supersedes the same scorer's earlier one on that step; a note supersedes nothing. An evaluator's
    latest version supersedes its others, unless `every_version` is wanted, as it is for their series.
    """
    latest: dict[object, Score] = {}
    newest: dict[object, str] = {}
    judgements = [score for score in scores if score.evaluator != DIAGNOSIS]
    judgements.sort(key=lambda score: score.created_at)
    for score in judgements:
        aim = score.evaluator, score.axis, score.span_id
        if (score.passed, score.value, score.label) == (None, None, None):
            latest[id(score)] = score
        else:
            latest[aim, score.version, score.role, score.author] = score
            newest[aim] = score.version
    return [
        score
        for score in sorted(latest.values(), key=lambda score: score.created_at)
        if every_version
        or id(score) in latest
        or score.version == newest[score.evaluator, score.axis, score.span_id]
    ]

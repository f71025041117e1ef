"""A run's verdict in words and colour. A run that nobody judged is never shown as good."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from runreel.client import RunSummary, display
from runreel.client.calibrations import Calibration, uncalibrated
from runreel.model import Run, Score
from runreel.model.score import COMPLAINT, DIAGNOSIS, standing

Tone = Literal["good", "bad", "warn", ""]

_TONES: dict[str, Tone] = {
    "correct": "good",
    "acceptable": "good",
    "wrong": "bad",
    "unsafe": "bad",
    "needs_follow_up": "warn",
    "failed": "bad",
    "timeout": "bad",
    "partial": "warn",
}


class Verdict(NamedTuple):
    words: str
    tone: Tone
    by: str = ""
    reason: str | None = None


def words(name: str) -> str:
    """`needs_follow_up` as `Needs follow up`."""
    return name[:1].upper() + name[1:].replace("_", " ")


def score_tone(score: Score) -> Tone:
    return _TONES.get(score.label or "") or (
        "" if score.passed is None else "good" if score.passed else "bad"
    )


def listed_verdict(run: RunSummary) -> Verdict | None:
    if run.verdict:
        return Verdict(words(run.verdict), _TONES.get(run.verdict, ""))
    if run.failed_evaluators:
        return Verdict("Complaint" if COMPLAINT in run.failed_evaluators else "Failed a check", "bad")
    if run.causes and run.outcome not in _TONES:
        return Verdict("Likely wrong", "warn")
    return Verdict(words(run.outcome), _TONES.get(run.outcome, "")) if run.outcome != "success" else None


def noted_causes(run: Run) -> list[str]:
    """Those of the server's last diagnosis. They are metadata, and so outlast the evidence."""
    return next((score.causes for score in reversed(run.scores) if score.evaluator == DIAGNOSIS), [])


def verdict_of(run: Run, causes: Sequence[str], calibrations: Sequence[Calibration] = ()) -> Verdict:
    """A review, a failed check, a complaint, a bad outcome, or passed checks, in that order.

    Checks that missed a run's likely `causes` do not make it good.
    """
    scores = standing(run.scores)
    judged = [score for score in scores if score_tone(score)]
    reviews = [score for score in judged if score.kind == "human" and score.label]
    if reviews:
        last = reviews[-1]
        return Verdict(
            words(last.label or ""), score_tone(last), f"by {display.scorer(last)}", last.explanation
        )
    if failed := [score for score in judged if score.passed is False and score.evaluator != COMPLAINT]:
        return Verdict(
            "Failed a check",
            "bad",
            _names(failed, calibrations),
            next((s.explanation for s in failed if s.explanation), None),
        )
    if complaints := [score for score in judged if score.evaluator == COMPLAINT]:
        return Verdict("Complaint", "bad", "by the user", complaints[-1].explanation)
    if run.outcome in _TONES:
        return Verdict(words(run.outcome), _TONES[run.outcome], "as the run ended", run.outcome_reason)
    if causes or any(score.causes for score in scores):
        return Verdict("Likely wrong", "warn", "by its evidence; not reviewed")
    if judged:
        return Verdict("Passed its checks", "good", _names(judged, calibrations), judged[-1].explanation)
    return Verdict("Not reviewed", "")


def _names(scores: list[Score], calibrations: Sequence[Calibration]) -> str:
    names = (s.evaluator + (" (uncalibrated)" if uncalibrated(s, calibrations) else "") for s in scores)
    return ", ".join(dict.fromkeys(names))

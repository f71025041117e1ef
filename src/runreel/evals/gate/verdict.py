"""From the comparison to the verdict. What could not be measured is never a pass."""

from collections import Counter
from collections.abc import Collection, Iterator

from runreel.evals.evaluators.bad_answer import NAME as BAD_ANSWER
from runreel.evals.gate.evidence import EPSILON
from runreel.evals.gate.limits import Limits
from runreel.evals.reports.phrases import regression
from runreel.evals.reports.report import Report
from runreel.replay.phrases import count, some


def decide(report: Report, limits: Limits, advisory: Collection[str], stopped: str | None) -> None:
    gate = report.gate
    failures = list(_failures(report, limits, advisory))
    if blocked := stopped or _nothing_measured(report, advisory):
        gate.status, gate.reasons = "undecided", [blocked]
    elif failures:
        gate.status, gate.reasons = "failed", failures
    else:
        gate.reasons = list(_doubts(report, limits, advisory))
        gate.status = "undecided" if gate.reasons else "passed"
    gate.passed = gate.status == "passed"


def _nothing_measured(report: Report, advisory: Collection[str]) -> str | None:
    trials = [trial for case in report.cases for trial in case.candidate]
    if all(trial.error is not None for trial in trials):
        return f"Every case ended in an error. The first: {trials[0].error}"
    before = [trial for case in report.cases for trial in case.baseline]
    if report.baseline and not before:
        return "No case is the same as in the baseline, so nothing can be compared."
    if before and all(trial.error is not None for trial in before):
        return f"Every case of the baseline ended in an error. The first: {before[0].error}"
    found = [evaluation for trial in trials for evaluation in trial.evaluations]
    scoring = {evaluation.evaluator for evaluation in found if evaluation.points is not None}
    if not scoring:
        error = next((f"{e.evaluator}: {e.error}" for e in found if e.error), None)
        return f"No case has a score. {error or 'Give the cases `expected`, or the suite other evaluators.'}"
    if scoring <= set(advisory):
        return (
            f"Only uncalibrated judges gave scores ({some(sorted(scoring))}), and they cannot decide. "
            f"Calibrate them, or record an override: --override {min(scoring)} --reason TEXT"
        )
    return None


def _failures(report: Report, limits: Limits, advisory: Collection[str]) -> Iterator[str]:
    gate = report.gate
    failed = {row.axis for row in gate.axes if row.status == "regressed"}
    for row in (*gate.axes, *(row for row in gate.tags if row.axis not in failed)):
        if row.status == "regressed":
            yield regression(row)
    for axis, level in report.candidate.axes.items():
        if (floor := limits.floor(axis)) is not None and level.value < floor - EPSILON:
            yield f"{axis} is {level.value:.1%}, under the least allowed, {floor:.1%}."
    if report.baseline:
        return
    repeated = [
        case.id
        for case in report.cases
        if any(e.evaluator == BAD_ANSWER and not e.passed for t in case.candidate for e in t.evaluations)
    ]
    found = (e for case in report.cases for t in case.candidate for e in t.evaluations)
    if repeated:
        yield f"The bad answer was given again in {count(len(repeated), 'promoted case')}: {some(repeated)}."
    elif not any(e.points for e in found if e.evaluator not in advisory):
        yield "No case passed any check."


def _doubts(report: Report, limits: Limits, advisory: Collection[str]) -> Iterator[str]:
    for row in report.gate.axes:
        if row.status == "undecided":
            yield f"Evaluators failed on so many cases that a drop in {row.axis} could be hidden."
    found = [e for case in report.cases for trial in case.candidate for e in trial.evaluations]
    tries, errors = Counter(e.evaluator for e in found), Counter(e.evaluator for e in found if e.error)
    for name, error in {
        e.evaluator: e.error for e in found if e.error and e.evaluator not in advisory
    }.items():
        if 2 * errors[name] > tries[name]:
            yield f"The evaluator {name} failed {errors[name]} times of {tries[name]}: {error}"
    for side in filter(None, (report.candidate, report.baseline)):
        # Beside a baseline, a few errors are judged like any other failure.
        if side.errors > (side.cases / 2 if report.baseline else 0):
            where = " in the baseline" if side is report.baseline else ""
            yield f"{side.errors} of {side.cases} cases ended in an error{where}."
    if report.baseline and not any(
        row.unit == "points" and row.status != "advisory" for row in report.gate.axes
    ):
        yield "No case has a score on both sides."
    for name in limits.values:
        if name.endswith("_min") and name.removesuffix("_min") not in report.candidate.axes:
            yield f"The gate has a {name}, and no case has a score on that axis."

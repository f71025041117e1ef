"""What a reader must know to trust a report's figures."""

from collections.abc import Collection, Iterator

from runreel.evals.reports.report import Report
from runreel.evals.suite import Suite
from runreel.replay.phrases import count, some


def notes_on(report: Report, suite: Suite, advisory: Collection[str]) -> Iterator[str]:
    baseline, rows = report.baseline, {row.axis: row for row in report.gate.axes}
    if baseline is None:
        yield "There is no baseline, so nothing was compared. Gate with --baseline GIT_REF or REPORT.json."
    elif (
        baseline.commit
        and baseline.commit == report.candidate.commit
        and not (baseline.stored or report.candidate.dirty)
    ):
        yield "The baseline is the commit that is checked out, so both sides ran the same code."
    if baseline and baseline.stored and (report.added or report.edited):
        yield "Added and edited cases have no result in the stored baseline, and were not compared."
    if "cost" in rows and rows["cost"].unit == "tokens":
        yield "A price is unknown or zero, so cost was compared in tokens. Prices go in runreel.toml."
    elif rows and "cost" not in rows:
        yield "Cost was not compared: no priced call or token count was recorded."
    for evaluator in report.evaluators:
        if evaluator.name in advisory:
            yield f"{evaluator.name} is uncalibrated, and decided nothing: {evaluator.uncalibrated}"
    if errors := [(c.id, e) for c in report.cases for t in c.candidate for e in t.evaluations if e.error]:
        id, first = errors[0][0], f"{errors[0][1].evaluator}: {errors[0][1].error}"
        yield f"{count(len(errors), 'evaluator error')}, counted apart. On {id}, {first}"
    if bare := [
        c.id for c in report.cases if c.status == "unscored" and not any(t.evaluations for t in c.candidate)
    ]:
        yield f"No evaluator applies to {count(len(bare), 'case')}: {some(bare)}."
    used = {e.evaluator for case in report.cases for trial in case.candidate for e in trial.evaluations}
    if used and (idle := [e.name for e in report.evaluators if e.name not in used]):
        yield f"These evaluators found nothing to judge in any case: {some(idle)}."
    judged = any(evaluator.kind == "judge" for evaluator in report.evaluators)
    if not judged and (rubrics := sum(bool(case.rubric) for case in suite.cases)):
        yield f"The rubrics of {count(rubrics, 'case')} were not judged, since the suite names no judge."
    for requested, resolved in report.candidate.models.items():
        if len(resolved) > 1:
            yield f"During this eval, {requested} was served by several models: {some(resolved)}."

"""People's labels, from the verdicts that a server holds."""

from itertools import islice
from typing import Any

from runreel.client import Client
from runreel.evals.calibration.labels import FAIL, PASS, Labelled
from runreel.evals.evaluator import Evaluator
from runreel.evals.sample import Sample
from runreel.model import Run, RunreelError

REVIEW = "review"
_CAUSES = {
    "faithfulness": {"generation_ungrounded"},
    "retrieval": {"retrieval_missing", "retrieval_wrong"},
}


def read_reviews(client: Client, evaluator: Evaluator, limit: int, **filters: Any) -> list[Labelled]:
    """The newest `limit` reviewed runs. `filters` are the fields of `RunFilter`."""
    found = []
    for row in islice(client.iter_runs(source="all", evaluator=REVIEW, **filters), limit):
        run = client.run(row.trace_id)
        sample = Sample.of_run(run)
        found.append(Labelled(f"run {run.run_id}", sample, _label(run, sample, evaluator)))
    if not any(row.label for row in found):
        raise RunreelError(
            f"No run at {client.url} has a verdict that bears on {evaluator.name}. "
            "Give verdicts in the UI, or with `runreel score`."
        )
    return found


def _label(run: Run, sample: Sample, evaluator: Evaluator) -> str | None:
    """The majority of each reviewer's last verdict on what the evaluator judges.

    An answer that is wrong for want of a document may still be faithful, so a verdict that names only causes
    off the evaluator's axis does not count.
    """
    if evaluator.step:
        steps = {aimed.span_id} if (aimed := sample.at(evaluator.step)) else set()
    else:
        steps = {run.root_span_id, *(call.span_id for call in run.model_calls[-1:])}
        steps |= {found.span_id for found in run.retrievals if evaluator.axis == "retrieval"}
    last = {
        (score.author, score.role): score
        for score in sorted(run.scores, key=lambda score: score.created_at)
        if (score.kind, score.evaluator) == ("human", REVIEW)
        and score.span_id in steps
        and (score.label or score.passed is not None)
    }
    own = _CAUSES.get(evaluator.axis)
    lead = sum(
        1 if score.passed else -1
        for score in last.values()
        if score.passed
        or (score.passed is False and not (own and score.causes and own.isdisjoint(score.causes)))
    )
    return PASS if lead > 0 else FAIL if lead < 0 else None

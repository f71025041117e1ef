"""Keep a run's firm causes as a score, whose details hold the evidence. So evidence expires with the run."""

import hashlib
import logging
import uuid
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import msgspec

from runreel import diagnose
from runreel.diagnose import Finding
from runreel.model import Run, Score
from runreel.model.score import DIAGNOSIS, PASSES
from runreel.server.explaining import Explainer
from runreel.store import Store, Unavailable, picking
from runreel.store.catalog import now
from runreel.store.feed import Changed

log = logging.getLogger(__name__)


class Result(msgspec.Struct):
    run: Changed
    origins: list[Finding]
    """Without what only followed from a fault elsewhere, which its own owner could not mend."""
    causes: list[str]
    score: Score | None
    """None if the stored one says the same."""


@cache
def version() -> str:
    sources = (path.read_bytes() for path in sorted(Path(diagnose.__file__).parent.rglob("*.py")))
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:12]


def basis(run: Changed, causes: Sequence[str] = ()) -> str:
    """It stays the same when the score that names `causes` is added."""
    facts = [version(), run.spans, run.verdict, run.failed_evaluators, sorted({*run.causes, *causes})]
    return hashlib.sha256(msgspec.json.encode(facts)).hexdigest()[:16]


def stored(run: Run) -> Score | None:
    return next((score for score in reversed(run.scores) if score.evaluator == DIAGNOSIS), None)


def stored_findings(run: Run) -> list[Finding]:
    score = stored(run)
    return msgspec.convert(score.details.get("findings", []), list[Finding]) if score else []


def diagnose_runs(
    store: Store, project: str, runs: Sequence[Changed], explainer: Explainer, *, settled: bool
) -> Iterator[Result]:
    """Unless they have long `settled`, runs that may be under way are left out: a retry may yet come."""
    changes = {run.trace_id: run for run in runs}
    for run in picking.read_runs(store, project, list(changes)):
        changed = changes[run.trace_id]
        has_root = any(step.parent_span_id is None for step in run.steps)  # a root ends last
        ended = settled or has_root or run.entrypoint or changed.failed_evaluators or changed.causes
        if PASSES.get(changed.verdict):
            yield _result(changed, run, [])
        elif ended and run.content == "kept":
            try:
                findings = explainer.findings(run)
            except Unavailable:
                raise
            except Exception:  # one run must not hold up all that follow it
                log.exception("Trace %s cannot be diagnosed", run.trace_id)
            else:
                yield _result(changed, run, [finding for finding in findings if finding.firm])


def _result(changed: Changed, run: Run, firm: list[Finding]) -> Result:
    causes = list(dict.fromkeys(finding.cause for finding in firm))
    followers = {
        at
        for one in firm
        for at in one.led_to
        if firm[at].cause != one.cause or firm[at].subject != one.subject
    }
    origins = [finding for at, finding in enumerate(firm) if at not in followers]
    earlier = stored(run)
    same_problems = [f.problem for f in stored_findings(run)] == [f.problem for f in firm]
    if same_problems and (earlier.causes if earlier else []) == causes:
        return Result(changed, origins, causes, None)
    score = Score(
        id=uuid.uuid4().hex,
        run_id=run.run_id,
        trace_id=run.trace_id,
        span_id=firm[0].span_id if firm else run.root_span_id,
        evaluator=DIAGNOSIS,
        version=version(),
        kind="code",
        created_at=now(),
        axis="cause",
        causes=causes,
        details={"findings": msgspec.to_builtins(firm)} if firm else {},
    )
    return Result(changed, origins, causes, score)

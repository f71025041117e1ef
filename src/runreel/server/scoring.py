"""Check a new score against its run, and complete it."""

import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from runreel.client import NewScore
from runreel.masking import Masker
from runreel.model import Run, RunreelError, Score
from runreel.model.score import CAUSES, DIAGNOSIS, PASSES, VERDICTS
from runreel.server.auth import Caller
from runreel.server.context import Services
from runreel.server.settings_pages import read
from runreel.store.catalog import routing

REVIEW, REVIEW_VERSION = "review", "1"  # the evaluator of a person's score, unless they name a rubric


def signed(new: NewScore, caller: Caller) -> NewScore:
    """`new` under the caller's name. A project's key may add on whose behalf it writes."""
    if caller.user:
        role = new.role or (caller.role if new.kind == "human" else None)
        return replace(new, author=caller.user, role=role)
    if caller.key:
        return replace(new, author=f"{caller.name} for {new.author}" if new.author else caller.name)
    return new


def score_in(form: Mapping[str, str]) -> NewScore:
    """A person's score as a page posts it. A good verdict has no cause, whichever was left chosen."""
    given = {name: form.get(name, "").strip() for name in ("span_id", "label", "explanation", "role")}
    blamed = form.get("cause") and not PASSES.get(given["label"])
    return read(NewScore, {**given, "causes": [form["cause"]] if blamed else []})


def add_score(services: Services, project: str, run: Run, new: NewScore) -> Score:
    """It is on disk when this returns."""
    score = make_score(run, new, services.masker, routing.causes(services.catalog, project))
    services.store.add(project, [score]).result()
    return score


def make_score(run: Run, new: NewScore, masker: Masker, causes: Sequence[str] = CAUSES) -> Score:
    _check(new, causes)
    passed = new.passed
    if new.kind == "human" and new.label in PASSES:
        passed = PASSES[new.label]
        if new.passed not in (None, passed):
            raise RunreelError(f"The verdict {new.label!r} contradicts `passed`. Give only one of them.")
    return Score(
        id=uuid.uuid4().hex,
        run_id=run.run_id,
        trace_id=run.trace_id,
        span_id=_target(run, new.span_id),
        evaluator=new.evaluator or REVIEW,
        version=new.version or REVIEW_VERSION,
        kind=new.kind,
        created_at=datetime.now(UTC),
        axis=new.axis,
        passed=passed,
        value=new.value,
        label=masker.text(new.label) if new.label else None,
        causes=list(dict.fromkeys(new.causes)),
        explanation=masker.text(new.explanation) if new.explanation else None,
        role=new.role,
        author=new.author,
        cost=new.cost,
        details=masker.value(new.details),
    )


def _check(new: NewScore, causes: Sequence[str]) -> None:
    if new.evaluator == DIAGNOSIS:
        raise RunreelError(f"The evaluator {DIAGNOSIS!r} is the server's own. Choose another name.")
    if new.kind == "human":
        if not (new.role or "").strip():
            raise RunreelError("A person's score needs their `role`, such as engineer, support or expert.")
        if new.label is not None and new.label not in VERDICTS:
            raise RunreelError(f"{new.label!r} is not a verdict. Choose from: {', '.join(VERDICTS)}.")
    elif not (new.evaluator and new.version):
        raise RunreelError(f"A {new.kind} score needs its `evaluator` and that evaluator's `version`.")
    for cause in new.causes:
        routing.check_cause(cause, causes)
    if (new.passed, new.value, new.label) == (None, None, None) and not (new.causes or new.explanation):
        raise RunreelError("The score says nothing. Give a verdict, a value, a cause or a note.")


def _target(run: Run, wanted: str | None) -> str:
    if not wanted:
        return run.root_span_id
    found = [step.span_id for step in run.steps if step.span_id.startswith(wanted.lower())]
    if len(found) != 1:
        count = "several steps" if found else "no step"
        raise RunreelError(
            f"Run {run.run_id} has {count} with the id {wanted!r}. `runreel show {run.run_id}` lists them."
        )
    return found[0]

"""What `replay`, `diff` and `bisect` share: runs from files or the server, and evaluators by name."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from runreel.conventions import Pricing
from runreel.model import Run, RunreelError
from runreel.replay.bundle import Bundle
from runreel.replay.levels import Scorer

PASS_MARK = 0.5
"""For an evaluator that gives a value and no verdict."""


def read_bundle(source: str) -> Bundle:
    if _is_file(source):
        return Bundle.read(source)
    from runreel.client import Client

    with Client() as client:
        trace = client.spans(source)
    return Bundle.pack(trace.spans, trace.logs, trace.scores)


def read_run(source: str) -> Run:
    """A bundle is priced by this folder's settings, and a stored run by the server's."""
    if _is_file(source):
        return Bundle.read(source).priced(Pricing.from_settings())
    from runreel.client import Client

    with Client() as client:
        return client.run(source)


def _is_file(source: str) -> bool:
    return source.lower().endswith((".reel", ".zip")) or "/" in source or Path(source).is_file()


def scorer_for(written: Sequence[str], source: Run | None = None) -> Scorer | None:
    """The named evaluators; or with none, the built-in checks that scored `source`, at the same versions.

    A run never names a function or a judge that is then run: one is code, and the other costs money.
    """
    recorded = {(s.evaluator, s.version) for s in source.scores if s.kind == "code"} if source else set()
    if not written and not recorded:
        return None
    from runreel.evals import Sample, evaluate, find_evaluator

    evaluators = [find_evaluator(name) for name in written]
    for name, version in () if written else sorted(recorded):
        with suppress(RunreelError):
            found = find_evaluator(name) if name.isidentifier() else None
            if found and found.kind == "code" and found.version == version:
                evaluators.append(found)
    plain = [evaluator.name for evaluator in evaluators]
    labels = [written[n] if plain.count(name) > 1 else name for n, name in enumerate(plain)]

    def scorer(run: Run) -> dict[str, bool]:
        checks = {}
        for label, evaluator in zip(labels, evaluators, strict=True):
            result = evaluate(evaluator, Sample.of_run(run))
            if result is not None and (result.error or result.points is None):
                reason = result.error or "it gives a label, which neither passes nor fails"
                raise RunreelError(f"The evaluator {label} gave no verdict: {reason}")
            if result is not None and result.points is not None:
                checks[label] = result.points >= PASS_MARK
        return checks

    return scorer if evaluators else None

"""Choose the good runs that a bad one is compared with."""

from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from runreel.client import RunFilter, RunPage
from runreel.diagnose.terms import Focus, stems
from runreel.model import Run, RunreelError

CONSIDERED = 100
COMPARED = 6


def similar_good_ids(run: Run, find: Callable[[RunFilter, int], RunPage]) -> list[str]:
    """Trace ids of the feature's successes up to then with nothing against them, the most alike first."""
    # Later releases say nothing about this run. Whole hours let a server share the query between runs.
    until = run.started_at.replace(minute=0, second=0, microsecond=0) + timedelta(hours=2)
    wanted = RunFilter(
        app=run.app, feature=run.feature, environment=run.environment, outcome="success", until=until
    )
    good = [
        (other, stems(other.question or ""))
        for other in find(wanted, CONSIDERED).runs
        if other.trace_id != run.trace_id and not (other.failed_evaluators or other.causes)
    ]
    focus = Focus(run.question or "", [asked for _, asked in good])
    good.sort(key=lambda pair: (focus.cover(pair[1]), pair[0].verdict == "correct"), reverse=True)
    return [other.trace_id for other, _ in good[:COMPARED]]


def similar_good(
    run: Run, find: Callable[[RunFilter, int], RunPage], read: Callable[[str], Run]
) -> list[Run]:
    runs = []
    for trace_id in similar_good_ids(run, find):
        with suppress(RunreelError):  # erased since it was listed
            runs.append(read(trace_id))
    return runs

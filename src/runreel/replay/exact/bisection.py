"""Swap the differences between a good and a bad run until the smallest set that flips the score is left."""

import time
from collections.abc import Callable, Collection
from typing import Literal

from msgspec import Struct

from runreel.model import Run, RunreelError
from runreel.providers import Providers
from runreel.replay.exact.bench import Bench
from runreel.replay.exact.mixing import Factor
from runreel.replay.exact.search import FEWEST_CALLS, NOTHING, OutOfBudget, Search, Swapped, Tally
from runreel.replay.levels import Scorer

BUDGET = 100


class Mixture(Struct):
    swapped: list[int]
    """Places in `differences`."""
    failed: int
    tries: int


class Bisection(Struct, kw_only=True):
    """Its JSON is what `runreel bisect --json` prints."""

    found: bool
    status: Literal["found", "no_flip", "out_of_budget", "error"]
    good_run_id: str
    bad_run_id: str
    score: str
    """What counted as a failure."""
    cause: list[Factor]
    """The smallest set; unless `found`, only the smallest so far."""
    differences: list[Factor]
    with_cause: Tally | None
    without_cause: Tally | None
    p_value: float | None
    """Of the confirming tries alone, which the search had not seen."""
    good: Tally
    bad: Tally
    attempts: list[Mixture]
    calls: int
    budget: int
    cost: float | None
    currency: str
    notes: list[str]
    seconds: float


def bisect_runs(
    good: Run,
    bad: Run,
    *,
    budget: int = BUDGET,
    model: str | None = None,
    call: int | None = None,
    allow_hosted: Collection[str] = (),
    scorer: Scorer | None = None,
    providers: Providers | None = None,
    progress: Callable[[str], None] = lambda line: None,
) -> Bisection:
    """One request of each run is mixed: by default the one that gave the answer. Each try is one call."""
    started = time.monotonic()
    if budget < FEWEST_CALLS:
        raise RunreelError(
            f"A budget of {budget} cannot tell a cause from chance. Allow {FEWEST_CALLS} calls or more."
        )
    bench = Bench((good, bad), call, providers or Providers.from_settings(), model, scorer, allow_hosted)
    factors = bench.mixer.factors
    if not factors:
        raise RunreelError(
            "The two requests are the same, so their answers differ by chance or by the provider's doing.\n"
            "  See how often: runreel replay BAD --mode exact --repeat 20"
        )

    def fails(swapped: Swapped) -> bool:
        failed = bench.fails(swapped, search.tally(swapped).tries)
        verdict = "fails" if failed else "passes"
        progress(
            f"Call {search.calls} of at most {budget}: {len(swapped)} of {len(factors)} swapped, {verdict}"
        )
        return failed

    search = Search(len(factors), fails, budget)
    status: Literal["found", "no_flip", "out_of_budget", "error"]
    try:
        status = "found" if search.run() else "no_flip"
    except OutOfBudget:
        status = "out_of_budget"
    except RunreelError as error:
        if search.calls <= 2:
            raise
        status = "error"
        bench.notes.append(str(error))
    with_cause, without = search.confirmation if search.confirmation and status == "found" else (None, None)
    return Bisection(
        found=status == "found",
        status=status,
        good_run_id=good.run_id,
        bad_run_id=bad.run_id,
        score=bench.score,
        cause=[factors[number] for number in sorted(search.smallest or ())],
        differences=factors,
        with_cause=with_cause,
        without_cause=without,
        p_value=with_cause.chance(without) if with_cause and without else None,
        good=search.tally(NOTHING),
        bad=search.tally(search.everything),
        attempts=[
            Mixture(sorted(s), tally.failed, tally.tries)
            for s, tally in search.tallies.items()
            if tally.tries
        ],
        calls=search.calls,
        budget=budget,
        cost=bench.cost,
        currency=bench.currency,
        notes=bench.replies.masker.value(list(dict.fromkeys(bench.notes))),
        seconds=round(time.monotonic() - started, 3),
    )

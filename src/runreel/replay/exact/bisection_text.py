"""A bisection as text: the cause first, then the evidence and what it cost."""

from collections.abc import Iterator

from runreel.client import display
from runreel.replay.exact.bisection import Bisection
from runreel.replay.exact.mixing import Factor
from runreel.replay.exact.search import Tally
from runreel.replay.lines import change_lines
from runreel.replay.phrases import MOST_LISTED, count, listed, paragraphs, some


def render_bisection(result: Bisection) -> str:
    return paragraphs(_verdict(result), _evidence(result), _footer(result))


def _verdict(result: Bisection) -> Iterator[str]:
    size, total = len(result.cause), count(len(result.differences), "difference")
    if result.found:
        flips = "One flips" if size == 1 else f"These {size} together flip"
        yield f"The runs have {total}. {flips} the score, as [-good-]{{+bad+}}:"
        yield from _listed(result.cause)
        if any(factor.kind == "tool_call" for factor in result.cause):
            yield "The model chose that call earlier. To find out why, bisect that request: --call N"
    elif result.status == "no_flip":
        yield "No cause found: live, the bad request does not fail clearly more often than the good one."
        yield "The recorded answers may differ by chance, or the model behind that name has changed."
    else:
        why = "An error stopped the search" if result.status == "error" else "The budget ran out"
        if result.cause:
            yield f"{why}. The cause seems to lie in {size} of {total}, which is not confirmed:"
            yield from _listed(result.cause)
        else:
            yield f"{why} before the bad request could be told from the good one."
        if result.status == "out_of_budget":
            yield f"Allow more calls: --budget {2 * result.budget}"


def _listed(factors: list[Factor]) -> Iterator[str]:
    return listed([(f"  {factor.text}", *change_lines(factor.changes)) for factor in factors], "  ")


def _evidence(result: Bisection) -> Iterator[str]:
    yield f"A try fails if {result.score}."
    yield f"The good request failed {_share(result.good)}, and the bad one {_share(result.bad)}."
    if result.with_cause and result.without_cause:
        yield (
            f"In fresh tries the good request failed {_share(result.with_cause)} with the cause swapped in, "
            f"and {_share(result.without_cause)} without (p = {result.p_value:.2g})."
        )
        if others := [factor.text for factor in result.differences if factor not in result.cause]:
            yield f"Not needed: {some(others, MOST_LISTED, '; ')}."


def _share(tally: Tally) -> str:
    return f"{tally.failed} of {count(tally.tries, 'time')}"


def _footer(result: Bisection) -> Iterator[str]:
    yield from (f"Note: {note}" for note in result.notes)
    cost = display.money(result.cost, result.currency)
    yield f"Made {result.calls} of at most {result.budget} calls in {result.seconds:.1f} s; cost {cost}."

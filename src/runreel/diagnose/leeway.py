"""Figures that no source bears out, but that a model may well have worked out.

Without a score or an expected answer against a run, these are not held against it. There is no end to the
ways of working a figure out, so a share, time or estimate that the answer presents as a conclusion is taken
on trust, and others get up to two steps of arithmetic. Both need a sound figure to start from, and neither
holds for a figure that stands where the source has another.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import permutations, product
from typing import NamedTuple

from runreel.diagnose.terms import stems
from runreel.evals.support import source_claims
from runreel.replay.claims import Claim, unmatched

PERIODS = (2, 3, 4, 6, 7, 12, 24, 30, 52, 365)
"""People, and the days, weeks and months of a longer period."""
NEAR = 0.05
MOST_OPERANDS, MOST_TRIED = 14, 12
MOST_FOR_TWO_STEPS = (3, 4, 5, 8, 12)
"""Operands, by a figure's significant digits: two steps from many would give any round figure by chance."""
_HEDGE = (
    r"(?:\b(?:about|around|roughly|approx\w*\.?|nearly|almost|under|over|than|около|примерно|почти|порядка"
    r"|более|менее|больше|меньше|шамамен)|[~≈])[ *]{0,3}"
)
_IDIOM = re.compile(r"\b(?:7 days a week|24 hours a day|7 дней в неделю|24 часа в сутки)", re.I)
_SUPPOSES = re.compile(
    r"\b(?:example|instance|e\.g|say|suppose|if|would|например|к примеру|допустим|скажем|если|мысалы|егер)\b",
    re.I,
)
_INFERS = re.compile(
    r"\b(?:so|thus|therefore|then|total\w*|altogether|together|in all|comes? to|works? out|adds? up|left"
    r"|(?:that|which)(?: is|['’]s| makes| gives| leaves| means)|remain\w*|sav(?:e|es|ing)|average|more|less"
    r"|cheaper|about|around|roughly|approx\w*|nearly|almost|итого|всего|то есть|значит|тогда|выйдет|составит"
    r"|получ(?:ится|ается)|оста(?:[её]тся|нется|лось)|эконом\w+|в сумме|в среднем|вместе|больше|меньше"
    r"|дешевле|дороже|около|примерно|почти|барлығы|жалпы|яғни|демек|онда|сонда|қалды|қалады|орташа|шамамен)\b"
    r"|[=≈~]",
    re.I,
)
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n")
_MINOR_UNITS = re.compile(r'("\w{0,30}?(?:pence|cents|minor|tiyn|kopecks)\w{0,10}": ?)(\d{1,15})\b', re.I)
_CLAUSE_END = re.compile(r"[,;:.!?](?!\d)|\n")


class Figure(NamedTuple):
    value: float
    unit: str | None = None

    @classmethod
    def of(cls, claim: Claim) -> "Figure":
        return cls(abs(float(claim.value)), claim.unit)

    @property
    def is_count(self) -> bool:
        """Of things or periods: neither money nor a rate."""
        return self.unit is None or self.unit.islower()


def in_major_units(result: str) -> str:
    """A tool's JSON with each field of cents as dollars; empty if it has no such field."""
    converted, count = _MINOR_UNITS.subn(lambda found: f"{found[1]}{int(found[2]) / 100:.2f}", result)
    return converted if count else ""


def implausible(doubted: Sequence[Claim], answer: str, spoken: Sequence[Claim], source: str) -> list[Claim]:
    """`spoken` are the conversation's other figures, and `source` is the text that the answer draws on."""
    idioms, stated = " ".join(_IDIOM.findall(answer)), source_claims(source)
    left = [claim for claim in doubted if claim.text not in idioms and not _lies_between(claim, spoken)]
    omitted = unmatched(stated, spoken)
    far = {claim: not _displaces(claim, answer, omitted, source) for claim in left[:MOST_TRIED]}
    said, used = _figures(spoken), [*_figures(stated), *_implied(source, stated)]
    worked_out = _chained(far, answer, said, used)
    if any(claim.kind != "code" for claim in spoken):
        worked_out += [claim for claim in far if far[claim] and _inferred(claim, answer)]
    rest = [claim for claim in far if claim not in worked_out and far[claim] and claim.key[0] == "number"]
    if said and len(rest) > 1 and _SUPPOSES.search(answer):  # the first is the example's own
        others = {claim: far[claim] for claim in rest[1:]}
        if followed := _chained(others, answer, [Figure.of(rest[0]), *said], used):
            worked_out += [rest[0], *followed]
    return [claim for claim in left if claim not in worked_out]


def _implied(source: str, stated: Sequence[Claim]) -> Iterator[Figure]:
    """What a tool's record gives without stating it: the number of its items, and the days that it spans."""
    if (items := source.count("},{") + 1) > 1:
        yield Figure(items)
    days = [claim.value for claim in stated if re.fullmatch(r"\d{4}-\d\d-\d\d", claim.value)]
    if len(days) == 2:
        with suppress(ValueError):
            yield Figure(abs(date.fromisoformat(days[0]) - date.fromisoformat(days[1])).days, "days")


def _chained(far: dict[Claim, bool], answer: str, said: list[Figure], used: list[Figure]) -> list[Claim]:
    """The claims that follow, each from the figures at hand and from those that followed before it."""
    found: list[Claim] = []
    for claim in 2 * [claim for claim in far if claim.key[0] == "number"]:
        at_hand = [*_figures(reversed(found)), *said]
        hedged = _is_hedged(claim, answer)
        results = _results(claim, at_hand, used, far[claim])
        if claim not in found and any(_is(claim, hedged, result) for result in results):
            found.append(claim)
    return found


def _is(claim: Claim, hedged: bool, result: tuple[Figure, int]) -> bool:
    (value, unit), steps = result
    if claim.unit and unit != claim.unit and (unit or claim.unit == "%"):
        return False
    stated = abs(float(claim.value))
    if hedged:
        return abs(stated - value) <= value * (0.01 if steps else NEAR)
    exact = stated.is_integer() and (stated < 100 or steps > 1)
    return abs(stated - value) <= (1e-6 if exact else 0.5 * 10 ** -len(claim.value.partition(".")[2]))


def _results(claim: Claim, said: list[Figure], used: list[Figure], far: bool) -> Iterator[tuple[Figure, int]]:
    """Each with the number of steps that it takes."""
    spoken = {figure.value for figure in said}
    operands = list(dict.fromkeys([*said, *(one for one in used if one.value not in spoken)]))[:MOST_OPERANDS]
    yield from ((figure, 0) for figure in operands)
    limits = [figure for figure in operands if figure.is_count and far and said]
    yield from (
        (Figure(value + step, unit), 1) for value, unit in limits for step in (1, -1)
    )  # "from day 15"
    yield Figure(sum(value for value, unit in dict.fromkeys(said) if unit == claim.unit), claim.unit), 2
    yield from ((Figure(round(100 * value, 6)), 1) for value, _ in operands if value < 1)  # in cents
    for a, b in permutations(operands, 2):
        yield from ((result, 1) for result in _step(a, b, scales=a in said or b in said or far))
    yield from ((Figure(abs(100 - value), "%"), 1) for value, unit in operands if unit == "%")
    for figure in said[:MOST_OPERANDS]:
        yield from ((result, 1) for result in _restated(figure) if far or result.unit != "%")
    digits = len(claim.value.replace(".", "").strip("-0"))
    most = MOST_FOR_TWO_STEPS[min(digits, 4)] if far and said else 0
    few = next((some for some in (operands, said) if len({value for value, _ in some}) <= most), [])
    for a, b in product(few, [*few, Figure(12)]):
        for first, c in product(_step(a, b) if a != b else (), few):
            if c not in (a, b):
                yield from ((result, 2) for result in (*_step(first, c), *_step(c, first)))


def _step(a: Figure, b: Figure, scales: bool = True) -> Iterator[Figure]:
    """What `b` makes of `a`, where their units allow it."""
    alike = a.unit == b.unit or (None in (a.unit, b.unit) and "%" not in (a.unit, b.unit))
    if alike:
        yield from (Figure(value, a.unit or b.unit) for value in (a.value + b.value, a.value - b.value))
    if not scales or not b.value:
        return
    if b.unit == "%" and a.unit != "%":
        yield from (Figure(a.value * rate / 100, a.unit) for rate in (b.value, 100 + b.value, 100 - b.value))
    elif b.is_count:
        yield from (Figure(value, a.unit) for value in (a.value * b.value, a.value / b.value))
    if a.unit == b.unit and a.value > b.value:
        yield from (Figure(value) for value in (a.value / b.value, a.value // b.value))
    elif alike and a.unit != "%" and b.value >= max(a.value, 100):
        yield Figure(100 * a.value / b.value, "%")


def _restated(figure: Figure) -> Iterator[Figure]:
    """For another period or party, or as a share."""
    value, unit = figure
    if unit == "%":
        yield from (Figure(value / 100 * days, "days") for days in (5, 7))
        yield from (Figure(result, "%") for result in (100, value * 2, value * 12, value / 12))
        yield Figure(value / 100)
        return
    yield from (Figure(result, unit) for n in PERIODS for result in (value * n, value / n))
    if figure.is_count and value:
        yield from (Figure(100 / value, "%"), Figure(100, "%"))


def _inferred(claim: Claim, answer: str) -> bool:
    """Its sentence draws a conclusion. An exact sum of money is not taken on trust."""
    is_money = claim.kind == "amount" or (claim.kind == "number" and not claim.unit and len(claim.value) > 2)
    if is_money and not _is_hedged(claim, answer):
        return False
    return any(claim.text in one and _INFERS.search(one) for one in _SENTENCE_END.split(answer))


def _is_hedged(claim: Claim, answer: str) -> bool:
    return bool(re.search(_HEDGE + re.escape(claim.text), answer, re.I))


def _displaces(claim: Claim, answer: str, omitted: Sequence[Claim], source: str) -> bool:
    """The source has another figure of its unit and size among the same words, and the answer omits that."""
    if not claim.unit:
        return claim.kind == "code"
    size, words = Figure.of(claim).value, _words_around(claim, answer)
    return any(
        other.unit == claim.unit
        and size / 10 < Figure.of(other).value < size * 10
        and (not words or words & _words_around(other, source))
        for other in omitted[: 4 * MOST_OPERANDS]
    )


def _words_around(claim: Claim, text: str) -> set[str]:
    clause = next((clause for clause in _CLAUSE_END.split(text) if claim.text in clause), "")
    return {stem for stem in stems(clause.replace(claim.text, " ")) if stem.isalpha()}


def _lies_between(claim: Claim, spoken: Sequence[Claim]) -> bool:
    """The hours or minutes from one time of day to another."""
    times = [other.value for other in spoken if other.kind == "date" and ":" in other.value][:MOST_OPERANDS]
    gaps = [(b - a) % 1440 for a, b in permutations((int(t[:2]) * 60 + int(t[3:]) for t in times), 2)]
    if claim.unit == "hours":
        return any(float(claim.value) in (gap // 60, gap / 60) for gap in gaps)
    return claim.unit == "minutes" and any(float(claim.value) in (gap, gap % 60) for gap in gaps)


def _figures(claims: Iterable[Claim]) -> list[Figure]:
    return [Figure.of(claim) for claim in claims if claim.key[0] == "number"]

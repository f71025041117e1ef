"""Whether two answers say the same, by rules and without a model.

Text is compared by its claims, and JSON without key order, timestamps and random ids.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct

from runreel.conventions.signals import says_no_data
from runreel.model import Run
from runreel.replay.claims import ClaimKind, read_claims, unmatched
from runreel.replay.difference import as_text
from runreel.wire import parts
from runreel.wire.values import decode, encode

_VOLATILE = re.compile(
    r"(?<![\w-])(?:\d{4}-\d\d-\d\d[T ](?!00:00(?::00)?(?![:\d]))\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?"
    r"|(?:[A-Za-z]{2,12}[_-])?(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|(?=\d{0,64}[a-f])[0-9a-f]{12,}|[0-7][0-9A-HJKMNP-TV-Z]{25}(?<!\d{20}))"
    r"|[a-z]{2,12}[_-](?=[a-z\d]{0,64}[A-Z])(?=[A-Za-z]{0,64}\d)[A-Za-z\d]{12,})(?![\w-])"
)
_TIME_KEY = re.compile(r"(?:^|_)(?:at|ts|time|timestamp|created|updated|generated|now)$|[a-z](?:At|Time)$")
_ELAPSED_KEY = re.compile(r"(?:^|_)(?:elapsed|latency|took)(?:_|$)|^duration_[mnu]?s$")
_FENCED = re.compile(r"\s*```(?:json)?(.*)```\s*", re.DOTALL)
_WORD = re.compile(r"[^\W\d_]+")
_NEGATED = re.compile(
    r"(?:\b(?:not|cannot|never|no|не|нельзя|нет)|n't) (?:(?:be|a|an|the|to|any|able to) )?([^\W\d]{3,})"
    r"|\b([^\W\d]{3,}) (?:емес|жоқ|нельзя)\b"
    r"|\b([^\W\d]{2,20}?)[мбп][ае]й(?:ды|ді|мын|мін|сыз|сіз)\b"
)
_VERDICT = re.compile(r"\W*(?:(yes|да|иә)|no|нет|жоқ)(?:[,.!]|$)")
_STEM = 5
_ALIKE = 0.5
"""The share of their words that two texts with no claim must have in common."""
_FEW_WORDS = 3


class Disagreement(Struct):
    """Something that only one side says, or that the two say differently."""

    kind: ClaimKind | Literal["value", "negation", "no_data", "wording"]
    before: str | None
    after: str | None
    path: str = ""
    """Where in JSON."""


class Reader:
    """Compares the answers of some runs. An id or time that all of them were given is a fact, not noise."""

    def __init__(self, runs: Sequence[Run] = (), *, wording: bool = False) -> None:
        """With `wording`, other words are a disagreement too."""
        self._runs, self._wording = runs, wording
        self._documents = {chunk.id for run in runs for chunk in run.documents}

    def compare(self, before: Any, after: Any, path: str = "") -> list[Disagreement]:
        return (
            [] if before == after and encode(before) == encode(after) else [*self._any(before, after, path)]
        )

    def _any(self, before: Any, after: Any, path: str) -> Iterator[Disagreement]:
        before, after = _structured(before), _structured(after)
        if isinstance(before, dict) and isinstance(after, dict):
            for key in {**before, **after}:
                old, new = before.get(key), after.get(key)
                if not (_is_clock(key, old) and _is_clock(key, new)):
                    yield from self.compare(old, new, f"{path}.{key}" if path else key)
        elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
            for n, (old, new) in enumerate(zip(before, after, strict=True)):
                yield from self.compare(old, new, f"{path}[{n}]")
        elif isinstance(before, str) and isinstance(after, str):
            yield from self._text(self.steady(before), self.steady(after), path)
        elif before != after or isinstance(before, bool) != isinstance(after, bool):
            was, now = (None if value is None else as_text(value) for value in (before, after))
            yield Disagreement("value", was, now, path)

    def steady(self, text: str) -> str:
        """The text without its timestamps, its random ids, and stand-ins that depend on a masking key."""
        if self._keyed:
            text = _any_of(self._keyed).sub(lambda found: f"<{self._keyed[found[0]]}>", text)
        return _VOLATILE.sub(lambda found: found[0] if found[0] in self._given else "…", text)

    @cached_property
    def _given(self) -> set[str]:
        given = [set(_VOLATILE.findall(_inputs(run))) for run in self._runs]
        return set.intersection(*given) | self._documents if given else set()

    @cached_property
    def _keyed(self) -> dict[str, str]:
        """A value in the application's own prompt gets another stand-in on each machine. By kind."""
        own = [_in_instructions(run) for run in self._runs]
        return {
            stand_in: kind
            for found in own
            for stand_in, kind in found.items()
            if not all(stand_in in other for other in own)
        }

    def _text(self, before: str, after: str, path: str) -> Iterator[Disagreement]:
        if before == after:
            return
        old, new = (read_claims(text, self._documents) for text in (before, after))
        found = [Disagreement(claim.kind, claim.text, None, path) for claim in unmatched(old, new)]
        found += [Disagreement(claim.kind, None, claim.text, path) for claim in unmatched(new, old)]
        a, b = (" ".join(text.casefold().replace("’", "'").split()) for text in (before, after))
        declines = [says_no_data(text) for text in (before, after)]
        if declines[0] != declines[1]:
            was, now = ("it lacks the information" if declined else None for declined in declines)
            found.append(Disagreement("no_data", was, now, path))
        elif not declines[0]:
            found += _contradictions(a, b, path)
        yield from found
        is_label = path and max(len(a.split()), len(b.split())) <= _FEW_WORDS
        has_figures = any(claim.kind != "document" for claim in old)
        if is_label and not found and (self._wording or _WORD.findall(a) != _WORD.findall(b)):
            yield Disagreement("value", as_text(before), as_text(after), path)
        elif not found and (self._wording or not (has_figures or declines[0] or _alike(a, b))):
            yield Disagreement("wording", before, after, path)


def _served(run: Run) -> list[Any]:
    return [run.input, [call.result for call in run.tool_calls], [chunk.text for chunk in run.documents]]


def _inputs(run: Run) -> str:
    return encode([_served(run), [call.messages for call in run.model_calls[-1:]]]).replace("\\n", " ")


def _in_instructions(run: Run) -> dict[str, str]:
    """The stand-ins that came from neither the input, nor a document, nor a tool."""
    masked = {m.stand_in: m.kind for step in run.steps for m in step.masked if m.stand_in}
    if not masked or not run.model_calls:
        return {}
    instructions, served = parts.instructions(run.model_calls[-1].messages), encode(_served(run))
    return {
        stand_in: kind
        for stand_in, kind in masked.items()
        if stand_in in instructions and stand_in not in served
    }


def _any_of(texts: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(re.escape, sorted(texts, key=len, reverse=True))))


def _structured(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    fenced = _FENCED.fullmatch(value)
    parsed = decode(fenced[1] if fenced else value)
    return parsed if isinstance(parsed, dict | list) else value


def _is_clock(key: str, value: Any) -> bool:
    """A reading of the clock as a number: seconds or a fraction since 1970, or the time that a step took."""
    if type(value) not in (int, float):
        return False
    return bool(_ELAPSED_KEY.search(key) or (_TIME_KEY.search(key) and value > 1e9))


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in _WORD.findall(text)}


def _alike(a: str, b: str) -> bool:
    first, second = _stems(a), _stems(b)
    return bool(first and second) and 2 * len(first & second) >= _ALIKE * (len(first) + len(second))


def _contradictions(a: str, b: str, path: str) -> Iterator[Disagreement]:
    """Yes against no, and a word that one side negates and the other only affirms."""
    verdicts = _VERDICT.match(a), _VERDICT.match(b)
    if verdicts[0] and verdicts[1] and bool(verdicts[0][1]) != bool(verdicts[1][1]):
        yield Disagreement("negation", verdicts[0][0], verdicts[1][0], path)
        return
    negated = [{(m[1] or m[2] or m[3])[:_STEM]: m[0] for m in _NEGATED.finditer(text)} for text in (a, b)]
    for side, other in ((0, b), (1, a)):
        beginnings = {stem[:size] for stem in _stems(other) for size in range(2, _STEM + 1)}
        for stem, phrase in negated[side].items():
            if (
                stem in beginnings
                and len(negated[side]) > len(negated[1 - side])
                and stem not in negated[1 - side]
            ):
                yield Disagreement("negation", None if side else phrase, phrase if side else None, path)

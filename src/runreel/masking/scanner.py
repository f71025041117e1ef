"""Look at texts once: RE2 shows which detectors each needs, and its words show its names.

RE2 builds its automaton as texts lead into it, and for long lists of words that costs far more than the
search. So the first parts of triggers are tried together, and each other part only where it can matter.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import NamedTuple

import re2

from runreel.masking import escapes, streams
from runreel.masking.detectors import (
    Context,
    Detector,
    Hit,
    assignments,
    births,
    dictated,
    documents,
    emails,
    ibans,
    layouts,
    network,
    numbers,
    patterns,
    secrets,
)
from runreel.masking.names import finder
from runreel.masking.rules import Fields, Rules

# Of hits with the same extent, the first wins.
_FAMILIES = (emails, ibans, network, births, documents, numbers, dictated, secrets)
_MEMORY = 32 << 20
_SHORT = 80  # bytes; such texts are first tried all together
_FEWEST_SIFTED, _MOST_SIFTED = 5_000, 60_000  # bytes at once: enough to pay, and within the CPU's cache
_UNSPACED = 2000
_NO_BREAK = "[a-zа-я.:№]\xa0[0-9]|[:=]\xa0|\xa0[!-~а-я]+\xa0"


class Scan(NamedTuple):
    triggered: frozenset[str]  # the patterns of the triggers that the text has in full
    names: Sequence[Hit]  # in the text as `escapes.glance` shows it


QUIET = Scan(frozenset(), ())
"""Of a text that needs no masking, unless its field or its run says so."""


class _Patterns:
    def __init__(self, patterns: Iterable[str]) -> None:
        self._patterns = list(dict.fromkeys(["^", *patterns]))
        options = re2.Options()
        options.max_mem = _MEMORY
        self._set = re2.Set.SearchSet(options)
        for pattern in self._patterns:
            self._set.Add(pattern)
        self._set.Compile()

    def found_in(self, text: bytes) -> frozenset[str]:
        if not (matched := self._set.Match(text)):  # "^" always matches, and RE2 reports failure as no match
            raise MemoryError("RE2 could not scan the text")
        return frozenset(map(self._patterns.__getitem__, matched)) if len(matched) > 1 else QUIET.triggered


@cache
def _alone(pattern: str) -> _Patterns:
    return _Patterns([pattern])


class Scanner:
    def __init__(self, rules: Rules, fields: Fields) -> None:
        self._detectors = [detector for family in _FAMILIES for detector in family.DETECTORS]
        self._detectors += [assignments.detector(fields), *layouts.detectors(fields)]
        self._detectors.append(Detector(self._find_respaced, ((_NO_BREAK,),)))
        self._detectors += [patterns.detector(name, pattern) for name, pattern in rules.patterns.items()]
        self._triggers: list[tuple[str, ...]] = [(escapes.TRIGGER,), (streams.TRIGGER,)]
        self._triggers += [parts for one in self._detectors for parts in one.triggers]
        self._first = _Patterns(parts[0] for parts in self._triggers)
        self._open = lru_cache(maxsize=1024)(self._other_parts)
        self._whole = lru_cache(maxsize=1024)(self._whole_triggers)
        self.detectors = lru_cache(maxsize=1024)(self._chosen)
        self._has_numpy, self._scanned = bool(find_spec("numpy")), 0

    def scan(self, text: str, *, nameless: bool = False) -> Scan:
        glance = escapes.glance(text)
        triggered = self._triggered(glance.encode(errors="replace"))
        names = () if nameless else finder.find(glance)
        return Scan(triggered, names) if triggered or names else QUIET

    def scan_all(self, texts: list[str], numpy_after: float) -> list[Scan]:
        """The same as scanning each, in less time. numpy helps once `numpy_after` bytes have been scanned."""
        glances = [escapes.glance(text) if "\\" in text else text for text in texts]
        parts = [glance.encode(errors="replace") for glance in glances]
        names = dict(self._names(glances, parts, numpy_after))
        least = 0 if self._triggered(b"\n".join([part for part in parts if len(part) < _SHORT])) else _SHORT
        scans = [QUIET] * len(texts)
        for index, part in enumerate(parts):
            triggered = self._triggered(part) if len(part) >= least else QUIET.triggered
            if triggered or names.get(index):
                scans[index] = Scan(triggered, names.get(index, ()))
        return scans

    def _names(
        self, texts: list[str], parts: list[bytes], numpy_after: float
    ) -> Iterator[tuple[int, list[Hit]]]:
        size = sum(map(len, parts))
        self._scanned += size
        if size < _FEWEST_SIFTED or self._scanned < numpy_after or not self._has_numpy:
            yield from enumerate(map(finder.find, texts))
            return
        from runreel.masking.names import sieve

        first, size, sifted = 0, 0, []
        for index, part in enumerate(parts):
            if len(part) > _UNSPACED and not _is_spaced(part):  # its random letters would all be new words
                yield index, finder.find(texts[index])
                part = b""
            sifted.append(part)
            size += len(part)
            if size > _MOST_SIFTED or index == len(parts) - 1:
                for place, seeds in sieve.seeds(sifted).items():
                    yield first + place, finder.find(texts[first + place], seeds)
                first, size, sifted = index + 1, 0, []

    def _find_respaced(self, text: str, context: Context) -> Iterator[Hit]:
        """Text from web pages and e-mails has no-break spaces where detectors expect plain ones."""
        text = text.replace("\xa0", " ")
        for one in self.detectors(self._triggered(text.encode(errors="replace")), ""):
            yield from one.find(text, context)

    def _triggered(self, text: bytes) -> frozenset[str]:
        if not (seen := self._first.found_in(text)):
            return seen
        for part in self._open(seen):
            seen |= part.found_in(text)
        return self._whole(seen)

    def _other_parts(self, seen: frozenset[str]) -> list[_Patterns]:
        return list(map(_alone, {part for first, *rest in self._triggers if first in seen for part in rest}))

    def _whole_triggers(self, seen: frozenset[str]) -> frozenset[str]:
        return frozenset(part for parts in self._triggers if seen.issuperset(parts) for part in parts)

    def _chosen(self, triggered: frozenset[str], cue: str) -> list[Detector]:
        """The detectors that may find something in a text, given the treatment of its field."""
        return [
            one for one in self._detectors if cue in one.cues or any(map(triggered.issuperset, one.triggers))
        ]


def _is_spaced(text: bytes) -> bool:
    starts = range(0, len(text) - _UNSPACED, _UNSPACED)
    return all(text.find(b" ", start, start + _UNSPACED) >= 0 for start in starts)

"""Values that are known to be personal in one run."""

import re
import threading
from collections.abc import Iterator
from typing import Any

import re2

from runreel.masking.detectors import Hit, documents, emails, ibans, numbers
from runreel.masking.names.remembered import Names
from runreel.masking.stand_ins import digits_of, is_number

_SHORTEST_DECLARED = 2
_SHORTEST_FOUND = 4
# Masking these everywhere, because some field held one, would destroy the messages' own structure.
_ORDINARY_WORDS = """none null true false string text user role type name tool test system model content
    assistant function password secret token required unknown default example masked dropped"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())
_FIRST_DIGIT = re.compile(r"[0-9](?<![^\W_][0-9])")
_LONGEST_NUMBER = 40


class Known:
    """Remembers a run's personal values, so that each is masked wherever else it appears. Thread-safe."""

    def __init__(self) -> None:
        self.numbers: dict[str, str] = {}  # kinds, by `numbers.identity`: these match in any spelling
        self.literals: dict[str, str] = {}  # kinds, by lower-case text
        self.names = Names()
        self._compiled: tuple[int, Any] = (0, None)
        self._lock = threading.Lock()

    def add(self, value: object) -> None:
        """Declare `value` personal."""
        text = str(value).strip()
        if value is not None and len(text) >= _SHORTEST_DECLARED:
            self._remember(numbers.kind_of(text) or kind_of(text) or "pseudonym", text)

    def learn(self, kind: str, value: str) -> None:
        """Remember a value that masking found, unless it is too short or ordinary to identify anyone."""
        if kind == "name":
            self.names.add(value)
            return
        if (
            kind == "document" and len(digits_of(value)) < 8
        ):  # a series or six digits may equally be an amount
            return
        if kind == "secret" and value[:6].lower() in ("bearer", "basic "):
            value = value.partition(" ")[2]
        value = value.strip()
        shortest = 6 if value.isdigit() else _SHORTEST_FOUND
        if shortest <= len(value) <= 4096 and value.lower() not in _ORDINARY:
            self._remember(kind, value)

    def _remember(self, kind: str, value: str) -> None:
        if kind in ("email", "ip", "iban"):  # found wherever it stands
            return
        spellings = [value]
        if kind in ("phone", "card") or (kind != "secret" and is_number(value)):
            digits = digits_of(value)
            if any(map(str.isalpha, value)):
                spellings.append(value.replace(" ", ""))
            elif len(digits) >= numbers.LONG:
                self.numbers.setdefault(numbers.identity(value), kind)
                if kind != "pseudonym":
                    return
            elif len(digits) >= 6:
                spellings.append(digits)
        with self._lock:
            for spelling in spellings:
                self.literals.setdefault(spelling.lower(), kind)

    def literal_finder(self) -> "Literals | None":
        """A search for the literals that are known by now."""
        with self._lock:
            if self._compiled[0] != len(self.literals):
                self._compiled = (len(self.literals), Literals(dict(self.literals)))
            finder: Literals | None = self._compiled[1]
            return finder


class Literals:
    """Finds many texts at once, as whole words in any letter case.

    Numbers are looked up by their length: a statement can hold thousands, more than RE2's automaton can.
    """

    def __init__(self, kinds: dict[str, str]) -> None:
        options = re2.Options()
        options.case_sensitive, options.longest_match, options.max_mem = False, True, 64 << 20
        options.log_errors = False
        self._kinds = kinds
        short = {text for text in kinds if len(text) <= _LONGEST_NUMBER and _FIRST_DIGIT.match(text)}
        self._lengths = sorted(set(map(len, short)), reverse=True)
        others = "|".join(re2.escape(encodable(text)) for text in kinds if text not in short)
        self._pattern = re2.compile(others, options) if others else None
        # Words outlast any escaping of quotes and slashes; other escapes are looked into anyway.
        self._clues = {max(_words(text) or [""], key=len) for text in kinds}

    def may_be_in(self, text: str) -> bool:
        lower = text.lower()
        return len(self._clues) > 32 or any(clue in lower for clue in self._clues)

    def find(self, text: str) -> Iterator[Hit]:
        for digit in _FIRST_DIGIT.finditer(text) if self._lengths else ():
            start = digit.start()
            for end in (start + length for length in self._lengths if start + length <= len(text)):
                if (kind := self._kinds.get(text[start:end].lower())) and not _joined(text, end):
                    yield Hit(start, end, kind)
                    break
        for match in self._pattern.finditer(encodable(text)) if self._pattern else ():
            start, end = match.span()
            if not (_joined(text, start) or _joined(text, end)):
                yield Hit(start, end, self._kinds.get(match[0].lower(), "pseudonym"))


def kind_of(value: str) -> str:
    """The kind that the whole of `value` is in any context, other than a card or a phone."""
    return emails.kind_of(value) or ibans.kind_of(value) or documents.kind_of(value)


def _words(text: str) -> list[str]:
    return "".join(letter if letter.isalnum() else " " for letter in text).split()


def _joined(text: str, place: int) -> bool:
    return 0 < place < len(text) and text[place - 1 : place + 1].isalnum()


def encodable(text: str) -> str:
    """`text` with each lone surrogate, which RE2 refuses, replaced by one other character."""
    return text.encode(errors="replace").decode()

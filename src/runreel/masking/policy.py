"""What all sweeps share: the compiled rules, the key, and memos of recent texts."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from runreel.masking.detectors import numbers
from runreel.masking.escapes import Edit
from runreel.masking.rules import VALUE_KEYS, Fields, Rules
from runreel.masking.scanner import QUIET, Scan, Scanner
from runreel.masking.stand_ins import digits_of, format_of, is_stand_in

_MEMO_CHARACTERS = 4 << 20
_ENTRY = 150  # what an entry or an edit costs, in characters


class Done(NamedTuple):
    """How one text was masked."""

    text: str
    edits: list[Edit]
    replaced: list[tuple[str, str, str]]  # kinds, values and stand-ins
    passed_over: list[str]


class Policy:
    def __init__(self, rules: Rules, key: bytes) -> None:
        self.key = key
        self.fields = Fields(rules)
        self.scanner = Scanner(rules, self.fields)
        self.keeps_fields = bool(rules.keep)
        self.scans: dict[str, Scan] = {}
        self.ordinary_names: set[str] = set()  # of fields: quiet, and no reason to mask their values
        self.done: dict[tuple[str, str], Done] = {}  # by text and cue
        self._allowed = {_plain(value) for value in rules.allow}
        self._allowed_words = {word for value in self._allowed for word in value.split() if word.isalpha()}
        self._characters = 0
        self._short_stand_in = lru_cache(maxsize=4096)(self._stand_in)

    def scan(self, text: str, names: set[str] | None = None) -> Scan:
        """`names` are those of a text that `text` is part of."""
        if scan := self.scans.get(text):
            return scan
        if names is not None and len(text) > _ENTRY and not any(map(text.__contains__, names)):
            return self.scanner.scan(text, nameless=True)
        self._characters += len(text) + _ENTRY
        return self.scans.setdefault(text, self.scanner.scan(text))

    def preview(self, texts: Iterable[str], numpy_after: float) -> None:
        """Scan `texts` together, so that sweeps need not scan them one by one."""
        new = list(filterfalse(self.scans.__contains__, dict.fromkeys(texts)))
        self.scans.update(zip(new, self.scanner.scan_all(new, numpy_after), strict=True))
        self._characters += sum(map(len, new)) + _ENTRY * len(new)

    def note_name(self, name: str) -> None:
        # A neighbour can say what a `value` is.
        if (
            name not in VALUE_KEYS
            and self.fields.treatment(name) in ("", "plain")
            and self.scans.get(name) is QUIET
        ):
            self.ordinary_names.add(name)

    def note_done(self, text: str, cue: str, done: Done) -> None:
        self._characters += len(done.text) + _ENTRY * (2 + len(done.edits))
        self.done[text, cue] = done

    def make_room(self) -> None:
        """Call between sweeps, so that none loses what was previewed for it."""
        if self._characters > _MEMO_CHARACTERS:
            self.scans.clear()
            self.done.clear()
            self.ordinary_names.clear()
            self._characters = 0

    def stand_in(self, kind: str, value: str) -> str | None:
        """None if the value is allowed, or is a stand-in already."""
        return (self._short_stand_in if len(value) < 200 else self._stand_in)(kind, value)

    def _stand_in(self, kind: str, value: str) -> str | None:
        if is_stand_in(kind, value) or (self._allowed and self._allows(value)):
            return None
        if kind == "name" and value.lower() in self._allowed_words:
            return None
        return format_of(kind).make(self.key, value)

    def _allows(self, value: str) -> bool:
        plain = _plain(value)
        return plain in self._allowed or ("@" in plain and plain[plain.rindex("@") :] in self._allowed)


def _plain(value: str) -> str:
    spelled_in_digits = len(digits_of(value)) >= 7 and not any(map(str.isalpha, value))
    return numbers.identity(value) if spelled_in_digits else value.strip().lower()

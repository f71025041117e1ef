"""Read through escapes, and carry changes back to the text as it was spelled."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

_UNICODE = r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}"
_TAIL = "(?:%[89abAB][0-9a-fA-F])"
_WIDE = f"[cdCD][0-9a-fA-F]{_TAIL}|[eE][0-9a-fA-F]{_TAIL}{{2}}|[fF][0-4]{_TAIL}{{3}}"
_PERCENT = f"%(?:[2-7][0-9a-fA-F]|0[9aAdD]|{_WIDE})"
_COLOUR = r"\x1b\[[0-9;]{0,24}m"  # in a terminal's output
_ENTITY = "&#[0-9]{2,4};|&#x[0-9a-fA-F]{2,4};|&nbsp;"

IN_JSON = re.compile(rf"{_UNICODE}|\\.")
IN_TEXT = re.compile(
    rf"""{_UNICODE}|\\x[0-9a-fA-F]{{2}}|\\[nrt"'/\\]|{_PERCENT}|{_ENTITY}|{_COLOUR}"""
    r"|\+(?<=[0-9]\+)(?=[0-9]{2,4}(?![0-9])[+&-]|[0-9]{2,4}$|%28)"  # a space in a form-encoded number
)
_HIDING = {"\x1b": _COLOUR, "\\": r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2})", "%": _PERCENT, "&": _ENTITY}
TRIGGER = "|".join(_HIDING.values())
"""Escapes that could hide a value from a detector's trigger."""
_BY_SIGN = {sign: re.compile(pattern) for sign, pattern in _HIDING.items()}  # one first sign is found fast
_DEEPEST = 6
_SHORT = dict(zip("bfnrt", "\b\f\n\r\t", strict=True))


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply(text: str, edits: Iterable[Edit]) -> str:
    pieces: list[str] = []
    place = 0
    for edit in edits:
        pieces += (text[place : edit.start], edit.text)
        place = edit.end
    return "".join(pieces) + text[place:]


def narrow(start: int, old: str, new: str) -> Iterator[Edit]:
    """Edits that turn `old` into `new` and leave shared punctuation, escaped or not, untouched."""
    if "@" in old and "@" in new:
        at, (local, _, domain) = start + old.rindex("@"), new.partition("@")
        yield from (Edit(start, at, local), Edit(at + 1, start + len(old), domain))
    elif old.isdigit():
        yield Edit(start, start + len(old), new)
    elif len(old) == len(new) and "masked_" not in new and not new.isalpha():
        pairs = enumerate(zip(old, new, strict=True), start)
        yield from (Edit(place, place + 1, after) for place, (before, after) in pairs if before != after)
    else:
        shared = old.find(" ") + 1 if old.partition(" ")[0] == new.partition(" ")[0] else 0
        yield Edit(start + shared, start + len(old), new[shared:])


def _has_sign(text: str) -> bool:
    return "\\" in text or "%" in text or "&" in text or "\x1b" in text


def may_hide_letters(text: str) -> bool:
    return _has_sign(text) and any(
        sign in text and pattern.search(text) for sign, pattern in _BY_SIGN.items()
    )


def glance(text: str) -> str:
    r"""`text` with one level of `\u` escapes decoded at C speed, for triggers to look at."""
    if "\\" not in text or "\\u" not in text:  # one character is ruled out much sooner than two
        return text
    try:
        return text.encode("raw_unicode_escape").decode("raw_unicode_escape")
    except UnicodeError:
        return text


def _decode(escape: str) -> str:
    if escape[0] == "%":
        return unquote(escape)[0]
    if escape in ("+", "&nbsp;") or escape[0] == "\x1b":
        return " "
    if escape[0] == "&":
        return chr(int(escape[3:-1], 16) if escape[2] == "x" else int(escape[2:-1]))
    if escape[1] == "x" or len(escape) == 6:
        return chr(int(escape[2:], 16))
    return _SHORT.get(escape[1], escape[1]) if len(escape) == 2 else str(json.loads(f'"{escape}"'))


class Unescaped:
    """A text with its escapes decoded, each to one character."""

    def __init__(self, source: str, escapes: re.Pattern[str]) -> None:
        self._places, self._shifts = [0], [0]
        self.text = escapes.sub(self._note, source)

    def _note(self, escape: re.Match[str]) -> str:
        self._shifts.append(self._shifts[-1] + len(escape[0]) - 1)
        self._places.append(escape.end() - self._shifts[-1])
        return _decode(escape[0])

    def source_place(self, place: int) -> int:
        return place + self._shifts[bisect_right(self._places, place) - 1]


def layers(text: str) -> Iterator[Unescaped]:
    """`text` with one more level of escapes decoded each time, while it has any."""
    for _ in range(_DEEPEST):
        if not (_has_sign(text) or "+" in text) or not IN_TEXT.search(text):
            return
        yield (view := Unescaped(text, IN_TEXT))
        text = view.text

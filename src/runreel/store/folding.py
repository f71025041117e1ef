"""Fold text for search: letter case, compatibility forms and the dots of ё make no difference.

All that is neither a letter, a digit nor a hyphen becomes a space. In scripts that are written without
spaces, each character stands alone. `_fold` is the rule, and `fold` applies it through a table.
"""

import codecs
import re
import unicodedata
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

_ASCII = bytes(b if b > 127 or chr(b).isalnum() or b == ord("-") else ord(" ") for b in range(256)).lower()
_UNUSUAL = re.compile(r"[^- 0-9a-z\u0400-\u0481\u048a-\u052f]+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_TABULATED = (range(0x530), range(0x2000, 0x2800))  # Latin, Greek, Cyrillic; punctuation and signs
_UNKNOWN = "\0"
_FEW = 0.01  # of the characters: with more that the table lacks, it saves nothing


def fold(text: str) -> str:
    if text.isascii():
        return _fold(text)
    codes = np.frombuffer(f"{text} ".encode("utf-32-le", "replace"), "<u4")
    quick = codecs.decode(_table().take(codes, mode="clip").data, "utf-16-le")
    if _UNKNOWN in quick and quick.count(_UNKNOWN) > _FEW * len(text):
        return _fold(text)
    pieces: list[str] = []
    end = 0
    while (at := quick.find(_UNKNOWN, end)) >= 0:
        start, stop = quick.rfind(" ", 0, at) + 1, quick.index(" ", at)
        pieces += (quick[end:start], _fold(text[start:stop]))
        end = stop
    return "".join([*pieces, quick[end:]])


def _fold(text: str) -> str:
    text = text.encode(errors="replace").translate(_ASCII).decode()
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text).casefold().replace("ё", "е")
    return _UNUSUAL.sub(lambda found: "".join(map(_separate, found[0])), text)


@lru_cache(maxsize=16_384)
def _separate(character: str) -> str:
    if _UNSPACED.match(character):
        return f" {character} "
    if character in "\u2010\u2013\u2212":  # hyphens and dashes, as models write them
        return "-"
    if character in "\u0301\u0307\u00ad":  # a stress mark, the dot of a folded İ, a soft hyphen
        return ""
    return character if unicodedata.category(character)[0] in "LNM" else " "


@cache
def _table() -> NDArray[np.uint16]:
    """What a character folds to, where that is one character whatever stands beside it."""
    table = np.full(_TABULATED[-1].stop + 1, ord(_UNKNOWN), "<u2")
    for code in (code for block in _TABULATED for code in block):
        folded = _fold(chr(code))
        if (len(folded) == 1 or folded.isspace()) and not unicodedata.combining(chr(code)):
            table[code] = ord(folded[0])
    return table

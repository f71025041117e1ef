"""What one word, without its neighbours, says about being a name."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from itertools import filterfalse
from typing import Literal, NamedTuple

from runreel.masking.names import cues, morphology
from runreel.masking.names.morphology import fold, is_cyrillic, nominatives
from runreel.masking.stand_ins.people import is_name

SURE = 3
"""The weight of evidence at which words are masked."""

WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*+")

Extent = tuple[int, int]

_LONGEST = 32
LONGEST_TOKEN = 4 * _LONGEST
"""In bytes. A token is a run of ASCII letters and other scripts' bytes, so it may hold several words."""

_LETTER = re.compile(r"[^\W\d_]|[\u0300-\u036f]")
_PIECE_LENGTH = 4000
_PIECE = re.compile(".{1,3500}[^ ]{0,500}")
_REMEMBERED = 150_000
_SEPARATORS = bytes(byte if byte > 127 or chr(byte).isalpha() else 32 for byte in range(256))
_DERIVED = re.compile(
    r"...(?:tions?|ments?|ness|ings?|ity|ists?|isms?|ics|ware|tech|soft|corp|[iy][sz]e[dr]?)$"
)

Role = Literal["given", "family", "unknown", "common", "never"]


class Word(NamedTuple):
    role: Role
    weight: int = 0


_NEVER, _COMMON = Word("never"), Word("common")


def _read(name: str) -> frozenset[str]:
    lines = (files(__package__) / "lists" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(" ".join(line for line in lines if not line.startswith("#")).split())


def _in_both_scripts(kind: str) -> frozenset[str]:
    cyrillic = _read(f"{kind}-cyrillic")
    latin = {one for name in cyrillic for one in morphology.transliterations(name) if len(one) > 3}
    return _read(f"{kind}-latin") | cyrillic | latin


class _Lists:
    def __init__(self) -> None:
        self.given, self.family = _in_both_scripts("given"), _in_both_scripts("family")
        self.openings = set(map(morphology.opening, self.given | self.family))
        self.stems = {stem for name in self.given if len(stem := morphology.stem(name)) > 4}
        self.english, self.foremost = _read("english"), _read("foremost")
        self.not_people = _read("not-people")
        self.ambiguous, self.never = _read("ambiguous"), _read("not-names")


_lists = cache(_Lists)


def _listed(word: str, folded: str, lists: _Lists) -> Word | None:
    if (
        folded.endswith("ов")
        and len(folded) > 5
        and folded[:-2] in lists.never
        and folded not in lists.family
    ):
        return _NEVER  # a genitive plural
    for base in nominatives(folded):
        if base in lists.never and (
            base == folded or (len(base) > 3 and folded not in lists.given and folded[-3:] != "вна")
        ):
            return _NEVER
        role: Role = "given" if base in lists.given else "family"
        if role == "family" and base not in lists.family:
            continue
        ordinary = word.isascii() and base in lists.english
        if word.islower():
            if ordinary:
                return Word(role, int(base in lists.foremost))
            doubtful = base in lists.ambiguous or len(base) < (4 if base == folded else 5)
            return Word(role, 1 if doubtful else SURE if is_cyrillic(word) and role == "given" else 2)
        if role == "family" and base in lists.ambiguous and is_cyrillic(word):  # also a genitive plural
            return Word(role, 2)
        ambiguous = base in lists.ambiguous or (ordinary and base not in lists.foremost)
        short = len(word) < 3 or (len(word) < 5 and (base != folded or (word.isupper() and word.isascii())))
        return Word(role, 1 if ambiguous or short else SURE)
    return None


@lru_cache(maxsize=50_000)
def look_up(word: str) -> Word:
    word = unicodedata.normalize("NFC", word)
    lists, folded, lower = _lists(), fold(word), word.lower().replace("ё", "е")
    if not 1 < len(folded) <= _LONGEST or is_name(word):
        return _NEVER
    if listed := _listed(word, folded, lists):
        return listed
    if folded in lists.english:
        return _COMMON
    if daughter := morphology.DAUGHTER.fullmatch(lower):
        fathers = (daughter[1] + last for last in ("", "й", "ий", "ь", "а"))
        if daughter[1] in ("павл", "льв", "яковл") or not lists.given.isdisjoint(fathers):
            return Word("family", SURE)
        if word.islower() or not lower.endswith("а"):
            return Word("unknown", int(word.istitle()))
    if morphology.PATRONYMIC.search(lower):
        return Word("family", SURE)
    if not (word.istitle() or word.isupper() or word.islower() or word.startswith(("Mc", "Mac"))):
        return look_up(word.title()) if is_cyrillic(word) else _NEVER
    if morphology.SURNAME.search(lower):
        return Word("family", 2 if word.islower() or len(word) < 6 else SURE)
    if morphology.LIKELY_SURNAME.search(lower):
        return Word("family", 1 if word.islower() or (word.isupper() and word.isascii()) else 2)
    if word.istitle() and morphology.stem(folded) in lists.stems:  # another form of a listed name
        return Word("given", 2)
    if is_cyrillic(word):  # there is no dictionary to tell these from ordinary words
        return Word("unknown", int(word.istitle() and bool(morphology.ADJECTIVE.search(lower))))
    if _DERIVED.search(folded) or len(word) < 3:
        return _COMMON
    return Word("unknown", 0 if word.islower() or word.isupper() else 1 if word.isascii() else 2)


def is_not_a_person(first: str, second: str) -> bool:
    return f"{first}_{second}".lower() in _lists().not_people


def is_coined(word: str) -> bool:
    """Whether an unlisted word is made of English ones, as the names of products and things are."""
    word, english = word.lower(), _lists().english
    halves = (word[:cut] in english and word[cut:] in english for cut in range(3, len(word) - 2))
    return word.endswith(("ive", "able", "ful", "ous", "ian", "ans", "ers", "ors")) or any(halves)


def _is_seed(word: str) -> bool:
    if len(word) == 1:
        return word.isupper() and is_cyrillic(word)
    if word.lower() in cues.INTRODUCING:
        return True
    if word.isascii() and not (word.istitle() or word.islower() or word.isupper() or word[0] == "M"):
        return False
    if word.islower():  # most new words end here, at a fraction of the cost of a look-up
        lists = _lists()
        if word in lists.english:
            return False
        if morphology.opening(word) not in lists.openings and not morphology.TELLING_PART.search(word):
            return False
    role, weight = look_up(word)
    return weight > (word.islower() and (role != "given" or word.isascii()))


def words_in(token: bytes) -> list[str]:
    text = token.decode(errors="replace")
    return [text] if text.isalpha() else WORD.findall(text)


def tokens(text: str) -> list[bytes]:
    return text.encode(errors="replace").translate(_SEPARATORS).split()


@lru_cache(maxsize=50_000)
def seeds_in(token: bytes) -> tuple[str, ...]:
    """The words of `token` that could begin or introduce a name."""
    return tuple(filter(_is_seed, words_in(token))) if len(token) <= LONGEST_TOKEN else ()


def extents_in(token: bytes, place: int) -> list[Extent]:
    """Where the seeds of `token` are, if it stands at `place`."""
    text = token.decode()
    if text.isalpha():
        return [(place, place + len(text))]
    return [(place + start, place + end) for start, end in extents(text, seeds_in(token))]


def extents(text: str, words: Iterable[str]) -> Iterator[Extent]:
    """Where `words` stand in `text` as whole words."""
    for word in words:
        start = text.find(word)
        while start >= 0:
            end = start + len(word)
            if not (text[start - 1 : start].isalpha() or _LETTER.match(text, end)):
                yield start, end
            start = text.find(word, end)


def is_prose(line: str) -> bool:
    """A long line without a space is encoded data."""
    return len(line) <= 200 or " " in line


_harmless: set[bytes] = set()


def seeds(text: str) -> Iterator[Extent]:
    """Where the seeds of one line are. A word seen before costs one set look-up."""
    if len(text) > _PIECE_LENGTH:  # each seed is searched for, so a piece bounds the work
        for piece in _PIECE.finditer(text):
            yield from ((piece.start() + start, piece.start() + end) for start, end in seeds(piece[0]))
    else:
        if len(_harmless) > _REMEMBERED:
            _harmless.clear()
        suspects = set(filterfalse(_harmless.__contains__, tokens(text)))
        _harmless.update(filterfalse(seeds_in, suspects))
        yield from extents(text, {word for token in suspects for word in seeds_in(token)})

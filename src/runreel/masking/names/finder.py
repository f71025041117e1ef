"""Find the names in a text.

A text is read in segments that end at quotes and line ends. A string is therefore read alike on its own and
inside a JSON document, and a paragraph that was seen before costs one look-up.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import pairwise

from runreel.masking.detectors import Hit
from runreel.masking.names import cues, lexicon
from runreel.masking.names.candidates import CODE_AFTER, Candidate, stands_alone, weigh
from runreel.masking.names.lexicon import SURE, WORD, Extent, look_up

_LONGEST_REMEMBERED, _MOST_REMEMBERED = 4000, 2048
_BESIDE_INITIALS = re.compile(
    r"\b([А-ЯЁ][а-яё]{2,}) [А-ЯЁ]\. ?[А-ЯЁ]\.|\b[А-ЯЁ]\. ?[А-ЯЁ]\. ?([А-ЯЁ][а-яё]{2,})"
)
_LISTED_WITH = re.compile(r", |,? (?:and|or|&|и|және) ")
_NAME_FIELD = re.compile(r"(?:[^\W\d_]|[\s\u0300-\u036f.,'’-]){1,200}")

_recent: dict[str, list[Extent]] = {}  # the names in segments


def _beside_initials(text: str) -> Iterator[Extent]:
    for match in _BESIDE_INITIALS.finditer(text):
        span = match.span(match.lastindex or 0)
        if look_up(match[match.lastindex or 0]).role != "never" and not any(
            cues.before(text, place) < -1 for place in (match.start(), span[1] + 1)
        ):
            yield span


def _introduced(text: str, place: int) -> Iterator[Extent]:
    """The word that the title or label at `place` declares to be a name."""
    cue = cues.introduction(text, place)
    if not cue or not (word := WORD.match(text, cue.end())) or CODE_AFTER.match(text, word.end()):
        return
    role, weight = look_up(word[0])
    if word[0].islower():
        fits = weight > 1 or (weight and role == "given") or (cue["own"] and role != "common")
    elif cue["title"]:
        fits = cue["title"] != "MS" and (cue["title"] not in ("ms", "miss") or weight > 1)
    else:
        fits = role != "common" or cue["own"]
    if fits and role != "never":
        yield word.span()


def _candidates(text: str, seeds: Iterable[Extent]) -> list[Candidate]:
    starts: set[Extent] = set()
    introduced: set[Extent] = set()
    initials = False
    for start, end in seeds:
        word = text[start:end]
        if len(word) == 1:
            initials = initials or text[end : end + 1] == "."
        elif word.lower() in cues.INTRODUCING:
            introduced.update(_introduced(text, start))
        if look_up(word).weight and stands_alone(text, start, end) and not cues.is_date(text, start, end):
            starts.add((start, end))
    if initials:
        introduced.update(_beside_initials(text))
    found: list[Candidate] = []
    for span in sorted(starts | introduced):
        if not found or span[0] >= found[-1].words[-1][1]:
            found.append(weigh(text, *span, introduced=span in introduced))
        elif span in introduced:
            found[-1] = found[-1]._replace(weight=SURE)
    return found


def _names(text: str, seeds: Iterable[Extent]) -> list[Extent]:
    """The words of the names in one segment."""
    found = _candidates(text, seeds)
    if len(found) == 1:
        return found[0].words if found[0].weight >= SURE else []
    accepted = [one.weight >= SURE for one in found]
    pairs = [
        (place, place + 1)
        for place, (left, right) in enumerate(pairwise(found))
        if _LISTED_WITH.fullmatch(text, left.words[-1][1], right.words[0][0])
    ]
    for left, right in pairs:
        if found[left].weight == found[right].weight == SURE - 1:
            accepted[left] = True
    for one, other in (*pairs, *(pair[::-1] for pair in reversed(pairs))):  # names are listed with names
        least = 1 if text[found[other].words[0][0]].isupper() else 2
        accepted[other] |= accepted[one] and found[other].weight >= least
    return [word for one, chosen in zip(found, accepted, strict=True) if chosen for word in one.words]


def _in_segment(text: str, seeds: Iterable[Extent]) -> list[Extent]:
    if (names := _recent.get(text)) is None:
        names = _names(text, seeds) if lexicon.is_prose(text) else []
        if len(_recent) > _MOST_REMEMBERED:
            _recent.clear()
        if len(text) <= _LONGEST_REMEMBERED:
            _recent[text] = names
    return names


def flattened(text: str) -> str:
    """`text`, at the same length, with a line end after each segment."""
    if "\\" in text:
        text = text.replace("\\n", " \n").replace("\\r", " \n").replace('\\"', " \n").replace("\\t", "  ")
    return text.replace('"', "\n").replace("\t", " ").replace("\xa0", " ").replace("\r", "\n")


def _by_segment(flat: str) -> Iterator[tuple[int, list[Extent]]]:
    offset = 0
    for segment in flat.split("\n"):
        if len(segment) > 1 and (found := _in_segment(segment, lexicon.seeds(segment))):
            yield offset, found
        offset += len(segment) + 1


def _by_seeds(flat: str, seeds: list[Extent]) -> Iterator[tuple[int, list[Extent]]]:
    done = 0
    while done < len(seeds):
        offset, limit = flat.rfind("\n", 0, seeds[done][0]) + 1, flat.find("\n", seeds[done][0])
        own = seeds[done : bisect_left(seeds, (limit,), done)]
        done += len(own)
        if found := _in_segment(flat[offset:limit], [(start - offset, end - offset) for start, end in own]):
            yield offset, found


def find(text: str, seeds: list[Extent] | None = None) -> list[Hit]:
    """The names in `text`, which may be a whole JSON document. `sieve` may have found its `seeds`."""
    flat = flattened(text)
    hits: list[Hit] = []
    for offset, found in _by_segment(flat) if seeds is None else _by_seeds(flat + "\n", sorted(seeds)):
        quoted = found[0][0] == 0 and text[offset - 1 : offset] == '"'
        if not (quoted and cues.before(flat, offset - 1) < -1):
            hits += [Hit(offset + start, offset + end, "name") for start, end in found]
    return hits


def in_field(text: str, start: int, end: int) -> list[Hit]:
    """The words of a value that its field declares to be a name."""
    if not _NAME_FIELD.fullmatch(text, start, end):
        return []
    words = list(WORD.finditer(text, start, end))
    if len(words) > 8 or all(look_up(word[0]).role == "never" and word[0].isascii() for word in words):
        return []
    return [Hit(*word.span(), "name") for word in words if len(word[0]) > 1]

"""Find names. Neighbouring words that could be one are weighed together with the words around them.

A text is read in segments that end at quotes and line ends. A string is therefore read alike on its own and
inside a JSON document, and a paragraph that was seen before costs one look-up.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from runreel.masking.detectors.detector import Hit
from runreel.masking.names import cues, lexicon
from runreel.masking.names.lexicon import SURE, WORD, Extent, Word, is_coined, is_not_a_person, look_up
from runreel.masking.names.morphology import PATRONYMIC, is_cyrillic

_LONGEST_REMEMBERED = 4000
_MOST_WORDS = 5
_PARTICLES = "van|von|der|den|ten|ter|de|del|della|di|da|dos|du|la|le|bin|ibn"
_LINKS = frozenset(f"{_PARTICLES}|al|el|d".split("|"))
_PARTICLE = rf"(?:(?:{_PARTICLES}) |(?i:al|el)-|[ODd]['’])"
_NEXT = re.compile(
    rf"(?:[-+]|[ \xa0]{{1,2}}(?P<initial>[A-ZА-ЯÀ-Þ]\.? ){{0,2}}{_PARTICLE}{{0,2}})(?P<word>{WORD.pattern})"
)
_INITIALS_AFTER = re.compile(r" [A-ZА-ЯЁӘ-Ӿ]\.(?: ?[A-ZА-ЯЁӘ-Ӿ]\.|(?! ?\w))")
_INITIALS_BEFORE = re.compile(
    r"(?<![\w.])(?:[А-ЯЁ]\. ?){1,2}$|\b[OD]['’]$|(?:\b(?:from|by|to|for|with)|:) [A-Z]\. $"
)
_BESIDE_INITIALS = re.compile(
    r"\b([А-ЯЁ][а-яё]{2,}) [А-ЯЁ]\. ?[А-ЯЁ]\.|\b[А-ЯЁ]\. ?[А-ЯЁ]\. ?([А-ЯЁ][а-яё]{2,})"
)
_CODE_AFTER = re.compile(r"[\w@=/(]|\.[a-z]|-\d|::|\+\w*[\d+/]")
_CAPITALISED = re.compile(" [A-Z]")
_CYRILLIC = re.compile("[Ѐ-ӿ]")
_LISTED_WITH = re.compile(r", |,? (?:and|or|&|и|және) ")
_ESCAPED_END, _ESCAPED_TAB = re.compile(r'\\[nr"]'), re.compile(r"\\t")
_NAME_FIELD = re.compile(r"(?:[^\W\d_]|[\s\u0300-\u036f.,'’-]){1,200}")


class _Run(NamedTuple):
    words: list[Extent]
    weight: int


def _opens_sentence(text: str, start: int) -> bool:
    before = text[max(0, start - 6) : start].rstrip(" \t«“(*#>-—–•")
    return not before or before[-1] in ".!?:;|"


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether the word is no part of a longer one, an identifier, a path or an address."""
    previous = text[start - 1 : start]
    joined = previous.isalnum() or previous in (*"_/@+$", *(".-=" if text[start].islower() else ""))
    return not joined and not _CODE_AFTER.match(text, end)


def _continues(first: str, last: Word, count: int, word: str, *, introduced: bool) -> bool:
    """Whether `word` belongs to the name that has `count` words so far."""
    role, weight = look_up(word)
    if role == "never":
        return False
    if word.islower():
        if weight > 1 or (weight and (first.islower() or (is_cyrillic(word) and role == "given"))):
            return True
        unknown = role == "unknown" and not is_cyrillic(word) and len(word) > 3
        return unknown and first.islower() and count == 1 and (introduced or last.role == "given")
    if weight:
        return True
    if word.isupper() and word.isascii() and role == "unknown" and len(word) > 5:
        return count == 1 and last.role == "given"  # Jean DUPONT
    if word.isupper() != first.isupper() or (word.isupper() and is_cyrillic(word) and not introduced):
        return False
    surname = count == 1 and last.role == "given" and (introduced or last.weight == SURE)
    return surname or (role == "unknown" and count < 3 and len(word) > 3)


def _run(text: str, start: int, end: int, *, introduced: bool) -> _Run:
    first = text[start:end]
    spans, words, weight = [(start, end)], [look_up(first)], 0
    while len(spans) < _MOST_WORDS and (more := _NEXT.match(text, end)):
        word = more["word"]
        if _CODE_AFTER.match(text, more.end()) or cues.after(text, end) < 0:
            break
        initial = bool(more["initial"]) and word.istitle() and look_up(word).role != "never"
        if not (initial or _continues(first, words[-1], len(words), word, introduced=introduced)):
            break
        weight += initial and (2 if words[-1].role != "family" and look_up(word).weight else 1)
        end = more.end()
        spans.append(more.span("word"))
        words.append(look_up(word))
    if introduced:
        return _Run(spans, SURE)
    if len(spans) > 1 and is_not_a_person(first, text[slice(*spans[1])]):
        return _Run(spans, 0)
    weight += sum(word.weight for word in words)
    before, after = cues.before(text, start), cues.after(text, end)
    if after < 0 and len(words) > 2 and words[0] == ("given", SURE):  # a person, and then their company
        after = 0
    if len(words) > 1:
        full = words[0].role == "given" and words[1].role != "common"
        weight += full and not first.islower() and (words[1].role != "unknown" or is_cyrillic(first))
        weight += first.islower() and words[0].weight > 1
        strange = len(words) == 2 and all(word.weight and word.role == "unknown" for word in words)
        weight += strange and _could_be_foreign(text, spans)
        before += before == -1 and full and words[0].weight == SURE
    elif first.islower():
        before, after = min(before, words[0].weight), min(after, 0)
    elif words[0].role == "unknown":  # products are greeted and quoted too, but seldom both
        before, after = min(before, 2 - (not after and not first.isascii())), min(after, 2)
    elif first.istitle() and not _opens_sentence(text, start):
        weight += words[0].role == "given" or (is_cyrillic(first) and before >= 0)
    elif after > 0 and words[0].role == "given" and is_cyrillic(first):
        weight += 1
    elif first.endswith(("ой", "ым", "ых")) and words[0].weight < SURE:  # more often an adjective
        weight -= 1
    if _INITIALS_AFTER.match(text, end) or _INITIALS_BEFORE.search(text, max(0, start - 8), start):
        weight += 2
    weight += before + after
    if weight >= SURE and (earlier := _unknown_word(text, start, first, words)):
        spans.insert(0, earlier)
    return _Run(spans, weight)


def _could_be_foreign(text: str, spans: list[Extent]) -> bool:
    """Two words of no dictionary are a name, unless they begin a title or are a brand in Cyrillic text."""
    start, end = spans[0][0], spans[-1][1]
    if _CAPITALISED.match(text, end) or _CYRILLIC.search(text, max(0, start - 40), end + 40):
        return False
    return not any(is_coined(text[slice(*span)]) for span in spans)


def _unknown_word(text: str, start: int, first: str, words: list[Word]) -> Extent | None:
    """The Cyrillic word before a name, if its place shows that it is a name too."""
    if text[start - 1 : start] != " ":
        return None
    begin = text.rfind(" ", max(0, start - 32), start - 1) + 1
    word = text[begin : start - 1]
    if not (word.isalpha() and word.istitle() and is_cyrillic(word) and look_up(word).role == "unknown"):
        return None
    placed = not _opens_sentence(text, begin) or text[max(0, begin - 2) : begin] == ": "
    fits = (placed and words[0].role == "given") or (len(words) == 1 and PATRONYMIC.search(first.lower()))
    fits = fits or (
        cues.before(text, begin) > 1 and word[-1] not in "аияыіх"
    )  # after a role, and no genitive
    return (begin, start - 1) if fits and not cues.before(text, start) else None


def is_initial(word: str) -> bool:
    return len(word) == 1 and word.isupper()


def may_continue(word: str) -> bool:
    """Whether `word` can follow a doubtful first word of a name."""
    role, weight = look_up(word)
    linking = is_initial(word) or word.lower() in _LINKS
    return bool(weight) or linking or (role == "unknown" and not word.islower())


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
    if not cue or not (word := WORD.match(text, cue.end())) or _CODE_AFTER.match(text, word.end()):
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


def _runs(text: str, seeds: Iterable[Extent]) -> list[_Run]:
    starts: set[Extent] = set()
    introduced: set[Extent] = set()
    initials = False
    for start, end in seeds:
        word = text[start:end]
        if len(word) == 1:
            initials = initials or text[end : end + 1] == "."
        elif word.lower() in cues.INTRODUCING:
            introduced.update(_introduced(text, start))
        if look_up(word).weight and _stands_alone(text, start, end) and not cues.is_date(text, start, end):
            starts.add((start, end))
    if initials:
        introduced.update(_beside_initials(text))
    runs: list[_Run] = []
    for span in sorted(starts | introduced):
        if not runs or span[0] >= runs[-1].words[-1][1]:
            runs.append(_run(text, *span, introduced=span in introduced))
        elif span in introduced:
            runs[-1] = runs[-1]._replace(weight=SURE)
    return runs


def _names(text: str, seeds: Iterable[Extent]) -> list[Extent]:
    """The words of the names in one segment."""
    runs = _runs(text, seeds)
    if len(runs) == 1:
        return runs[0].words if runs[0].weight >= SURE else []
    accepted = [run.weight >= SURE for run in runs]
    pairs = [
        (place, place + 1)
        for place, (left, right) in enumerate(pairwise(runs))
        if _LISTED_WITH.fullmatch(text, left.words[-1][1], right.words[0][0])
    ]
    for left, right in pairs:
        if runs[left].weight == runs[right].weight == SURE - 1:
            accepted[left] = True
    for one, other in (*pairs, *(pair[::-1] for pair in reversed(pairs))):  # names are listed with names
        least = 1 if text[runs[other].words[0][0]].isupper() else 2
        accepted[other] |= accepted[one] and runs[other].weight >= least
    return [word for run, chosen in zip(runs, accepted, strict=True) if chosen for word in run.words]


@lru_cache(maxsize=4096)
def _in_short_segment(text: str) -> list[Extent]:
    return _names(text, lexicon.seeds(text))


def flattened(text: str) -> str:
    """`text`, at the same length, with a line end after each segment."""
    if "\\" in text:
        text = _ESCAPED_TAB.sub("  ", _ESCAPED_END.sub(" \n", text))
    return text.replace('"', "\n").replace("\t", " ").replace("\r", "\n")


def _by_segment(flat: str) -> Iterator[tuple[int, list[Extent]]]:
    offset = 0
    for segment in flat.split("\n"):
        short = len(segment) <= _LONGEST_REMEMBERED
        if found := _in_short_segment(segment) if short else _names(segment, lexicon.seeds(segment)):
            yield offset, found
        offset += len(segment) + 1


def _by_seeds(flat: str, seeds: list[Extent]) -> Iterator[tuple[int, list[Extent]]]:
    done = 0
    while done < len(seeds):
        offset, end = flat.rfind("\n", 0, seeds[done][0]) + 1, flat.find("\n", seeds[done][0])
        segment = flat[offset:end]
        own = seeds[done : bisect_left(seeds, (end,), done)]
        done += len(own)
        if lexicon.is_prose(segment) and (
            found := _names(segment, [(start - offset, end - offset) for start, end in own])
        ):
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

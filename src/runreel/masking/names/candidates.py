"""Weigh neighbouring words that could be one name, together with the words around them."""

import re
from typing import NamedTuple

from runreel.masking.names import cues
from runreel.masking.names.lexicon import SURE, WORD, Extent, Word, is_coined, is_not_a_person, look_up
from runreel.masking.names.morphology import PATRONYMIC, is_cyrillic

_MOST_WORDS = 5
_JOINS, _JOINS_LOWER = frozenset("_/@+$"), frozenset("_/@+$.-=")
_PARTICLES = "van|von|der|den|ten|ter|de|del|della|di|da|dos|du|la|le|bin|ibn"
_LINKS = frozenset(f"{_PARTICLES}|al|el|d".split("|"))
_PARTICLE = rf"(?:(?:{_PARTICLES}) |(?i:al|el)-|[ODd]['’])"
_NEXT = re.compile(
    rf"(?:[-+]| {{1,2}}(?P<initial>[A-ZА-ЯÀ-Þ]\.? ){{0,2}}{_PARTICLE}{{0,2}})(?P<word>{WORD.pattern})"
)
_INITIALS_AFTER = re.compile(r" [A-ZА-ЯЁӘ-Ӿ]\.(?: ?[A-ZА-ЯЁӘ-Ӿ]\.|(?! ?\w))")
_INITIALS_BEFORE = re.compile(
    r"(?<![\w.])(?:[А-ЯЁ]\. ?){1,2}$|\b[OD]['’]$|(?:\b(?:from|by|to|for|with)|:) [A-Z]\. $"
)
CODE_AFTER = re.compile(r"[\w@=/(]|\.[a-z]|-\d|::|\+\w*[\d+/]")
_CAPITALISED = re.compile(" [A-Z]")
_CYRILLIC = re.compile("[Ѐ-ӿ]")


class Candidate(NamedTuple):
    words: list[Extent]
    weight: int


def _opens_sentence(text: str, start: int) -> bool:
    before = text[max(0, start - 6) : start].rstrip(" \t«“(*#>-—–•")
    return not before or before[-1] in ".!?:;|"


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether the word is no part of a longer one, an identifier, a path or an address."""
    previous = text[start - 1 : start]
    joined = previous.isalnum() or previous in (_JOINS_LOWER if text[start].islower() else _JOINS)
    return not joined and not CODE_AFTER.match(text, end)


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


def weigh(text: str, start: int, end: int, *, introduced: bool) -> Candidate:
    first = text[start:end]
    spans, words, weight = [(start, end)], [look_up(first)], 0
    while len(spans) < _MOST_WORDS and (more := _NEXT.match(text, end)):
        word = more["word"]
        if CODE_AFTER.match(text, more.end()) or cues.after(text, end) < 0:
            break
        initial = bool(more["initial"]) and word.istitle() and look_up(word).role != "never"
        if not (initial or _continues(first, words[-1], len(words), word, introduced=introduced)):
            break
        weight += initial and (2 if words[-1].role != "family" and look_up(word).weight else 1)
        end = more.end()
        spans.append(more.span("word"))
        words.append(look_up(word))
    if introduced:
        return Candidate(spans, SURE)
    if len(spans) > 1 and is_not_a_person(first, text[slice(*spans[1])]):
        return Candidate(spans, 0)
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
    weight += before + after + 2 * _has_initials(text, start, end)
    if weight >= SURE and (earlier := _unknown_word(text, start, first, words)):
        spans.insert(0, earlier)
    return Candidate(spans, weight)


def _has_initials(text: str, start: int, end: int) -> bool:
    before = text[start - 2 : start].rstrip().endswith((".", "'", "’"))
    return bool(
        _INITIALS_AFTER.match(text, end)
        or (before and _INITIALS_BEFORE.search(text, max(0, start - 8), start))
    )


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

"""State identifiers and the numbers of documents, however they are punctuated.

The nearest word that names a document decides, since typed numbers often fail their checksums. Without such
a word, only a checksum or a layout that nothing else uses counts.
"""

import re
from collections.abc import Container, Iterator

from runreel.masking import checksums
from runreel.masking.detectors import document_words as words
from runreel.masking.detectors import network, numbers
from runreel.masking.detectors.detector import Context, Detector, Hit
from runreel.masking.stand_ins import digits_of, format_of, is_number, number_kind

_LOOSE = {"account": "pseudonym", "paper": "document"}  # for long numbers with no evident kind
FIELDS = ("iin", "inn", "snils", "ssn", "document", *_LOOSE)  # the treatments that stand for a word

_NEAR = 32
_LENGTHS: dict[str, Container[int]] = {
    "iin": (12,),
    "inn": (10, 12),
    "snils": (11,),
    "ssn": (9,),
    "document": (*range(6, 13), 16),
    "pseudonym": range(8, 21),
    "card": range(12, 20),
    "phone": range(7, 16),
}

_GAP = r" ?[-–‑] ?|[ \xa0]|[-.,/|()\[\]_*]{1,3}"
_ODD_GAP = r"\W{0,2}(?:точка|тире|дефис|пробел|сл[эе]ш|дробь|запятая|потом|затем|dot|dash)\W{0,2}"
_ODD_GAP += r"|[а-яx]{1,8}| ?[А-Я]{2} ?|(?![,.;] )[^\w\n\"]{1,5}"
# A date or a time is no part of the number before it.
_NO_DATE = r"(?!\d\d\.\d\d\.(?:19|20)\d\d\b|\d[0-9a-f]{1,3}:[0-9a-f:])"
_NUMBER = re.compile(rf"[0-9](?:(?:(?:{_GAP}){_NO_DATE})?[0-9]){{3,}}+")
_ODD_NUMBER = re.compile(rf"[0-9](?:(?:(?:{_ODD_GAP}|{_GAP}){_NO_DATE})?[0-9]){{3,}}+")
_USUAL = re.compile(r"[\d\s().–‑-]+")
_UNBROKEN = re.compile(r"[0-9][0-9-]{8,}")
_LETTERS = r"(?:[IVX]{1,4}(?:\W{0,3}|[а-я]+))?[A-ZА-Я]{1,2}"
_PREFIX = re.compile(rf"(?<![\w-])({_LETTERS})(?:[^\w\n]{{0,4}}|[а-я]+|\W{{1,3}}(?:номер|N|No)\W{{0,3}})$")
_SERIES = re.compile(
    r"(?i:\bсери[яиюей]\w?|\bseries|\bсер\.)\D{0,48}?(?<!\w)"
    r"(\d\d(?: ?[-/.]? ?\d\d)?(?![ -]?\d|[.,:]\d)|(?:[IVX]{1,4}\W{0,3}|\d\d ?)?[А-Я]{2}"
    r"|[IVX]{1,4}[^\w,]{1,3}[A-Zа-я]{2}|[IVX]{1,4}|(?<=сери[яию] )[A-Zа-я]{2}(?=,? (?:номер|№|\d{6})))(?!\w)"
)
_SHORT_SERIES = re.compile(r"\d\d|[IVX]+")  # bonds and films have these too
_NUMBER_FOLLOWS = re.compile(r"\W{0,4}(?:[аи] )?(?:сам )?(?:номер|number|№|\d{6,7}(?!\d))", re.IGNORECASE)
_ABBREVIATIONS = frozenset(("ВУ", "РФ", "РК", "ID", "DL", "NO", "ИН", "ИП", "ВБ", "на", "по", "из", "за"))
_PIECES = re.compile(r"(?<![\w.,-])\d[\d -]{0,8}(?:(?:[,;] | и )\d(?:[\d -]{0,6}\d)?){1,5}")
_MIXED = re.compile(r"(?<![\w-])(?=[A-Z\d-]{0,17}\d[A-Z])[A-Z\d]{2,18}(?:-[A-Z\d]{2,8}){0,3}(?![\w-])")
_PASSPORT = re.compile(r"\d\d \d\d(?:,| и) \d{6}")
_SIX_DIGITS = re.compile(r"\d{3} ?-? ?\d{3}")
_JOINER = re.compile(rf"\D{{1,48}}({_SIX_DIGITS.pattern})(?!\d|[ .,-]\d)")
_DATE = r"\d\d?([./-])\d\d?\1(?:19|20)\d\d|(?:19|20)\d\d([./-]?)[01]\d\2[0-3]\d"
_NOT_A_NUMBER = re.compile(
    rf"(?:{_DATE})(?:\D.*)?|\d\d\.[01]\d\.\d\d|\d+[.,]\d{{1,2}}|0[.,]\d+|(?:19|20)\d\d\D+(?:19|20)\d\d"
    r"|(?:.*\D)?[1-9]\d{0,2}(?:[ \xa0,.]000|0000+)(?:\D.*)?|[1-9]\d{1,2}000"
    r"|\d{1,3}(?:\.\d{1,3}){2}\.(?:\d|\d{3})"
    r"|\d\d?[:.]\d\d\D+\d\d?[:.]\d\d|\d\d:\d\d:\d\d.*"
)
_WRITTEN_DATE = re.compile(r"[0-3]\d([./])[0-3]\d\1(?:19|20)\d\d|(?:19|20)\d\d-[01]\d-[0-3]\d(?:\D.*)?")
_DECIMAL = re.compile(r"[\d ,]+[.,]\d+")
_SAID_PHONE = re.compile(
    r"[78]?[79]\d\d(?:\D+\d{2,3}){3}|[78]\D+[79]\d\d(?:\D+\d{2,3}){3}|\d{3}, \d{3}, \d{4}|\d(?:,? \d){9,10}"
)
_BORN = re.compile(r"\d\d(?:0[1-9]|1[0-2])(?:(?:0[1-9]|[12]\d|3[01])[0-6]|[456][0-4]\d)\d{5}")
_LAYOUTS = {
    "snils": r"\d{3} ?- ?\d{3} ?- ?\d{3}[ -]{1,3}\d\d|\d{3} \d{3} \d{3} \d\d",
    "ssn": r"\d{3}-\d\d-\d{4}",
    "document": r"\d\d \d\d(?: | ?[/-] ?)\d{6}|\d\d ?[А-Я]{2} ?\d{6}|[1-9]\d{3} \d{6}",  # Russian ones
    "pseudonym": r"4(?:0[78]|2[36])\d\d(?:810|840|978|643)\d{12}",  # a customer's account in Russia
}
_LAYOUT = re.compile("|".join(f"(?P<{kind}>{layout})" for kind, layout in _LAYOUTS.items()), re.ASCII)
_LETTERED = r"[IVX][^0-9A-Za-z]{0,6}[А-Я]{2}[^0-9A-Za-z]{0,8}\d{6}|[А-Я]{2}[ №-]{0,3}\d{7}"
_LETTERED_END = re.compile(rf"(?<![А-Я])(?:{_LETTERED})$")  # birth certificates and military cards


def kind_of(value: str) -> str:
    """The kind of identifier that the whole of `value` evidently is."""
    if len(value) == 12 and value.isascii() and value.isdigit():
        if _BORN.fullmatch(value) and checksums.iin(value[:11]) == value[11]:
            return "iin"
        return "inn" if checksums.inn(value[:10]) == value[10:] else ""
    if len(value) == 11 and value.isascii() and value.isdigit() and value[0] not in "078":  # not a phone
        return "snils" if checksums.snils(value[:9]) == value[9:] else ""
    layout = _LAYOUT.fullmatch(value)
    return (layout and layout.lastgroup) or ""


def _fitting(kind: str, length: int) -> str:
    """`kind`, unless a number of this length cannot take that kind's stand-in."""
    return kind if kind == "pseudonym" or length in _LENGTHS[kind] else "document"


def _prefix(text: str, start: int) -> Hit | None:
    """The letters of a series that stand before the number."""
    found = _PREFIX.search(text, max(0, start - 24), start)
    return Hit(*found.span(1), "document") if found and found[1] not in _ABBREVIATIONS else None


def _is_part_of_a_code(text: str, start: int) -> bool:
    if not numbers.CODE_BEFORE.search(text, max(0, start - 5), start):
        return False
    return not _prefix(text, start) and text[max(0, start - 3) : start].lower() not in ("iin", "inn", "ssn")


def _by_words(text: str, start: int, end: int, evident: str) -> str:
    value = text[start:end]
    length = len(digits_of(value))
    for distance, kind in words.named_before(text, start):
        near = distance <= _NEAR
        mistyped = distance < 4 and length < 18 and kind in ("iin", "inn", "snils", "document")
        if length not in _LENGTHS[kind] and not mistyped:
            continue
        if kind in numbers.CUES:
            if near and not evident:  # `numbers` has the usual spellings
                whole = length == 16 if kind == "card" else length in (10, 11)
                return kind if whole and not _USUAL.fullmatch(value) else ""
        elif near or (
            kind != "pseudonym" and (length > 9 or words.is_numbered(text, start) or _prefix(text, start))
        ):
            doubtful = not near or any(format_of(one).recognises(value) for one in numbers.CUES)
            own = numbers.kind_of(value) if doubtful else ""
            if own and (not near or format_of(own).recognises(value)):
                return ""
            return evident if evident and kind == "document" else _fitting(kind, length)
    if evident or numbers.kind_of(value):
        return evident
    if (kind := words.hinted(text, start)) and length > 7 and length in _LENGTHS[kind]:
        return kind
    if length > 8 or words.is_numbered(text, start) or _prefix(text, start):
        for kind in words.named_after(text, end):
            if length in _LENGTHS[kind]:
                return kind
    if length in (10, 11, 12, 16) and words.is_owned(text, start):
        return "document"
    whole = length in (10, 11, 12, 16) or (length < 8 and words.is_numbered(text, start))
    return "document" if whole and words.is_official(text, start, end) else ""


def _kind(text: str, start: int, end: int, context: Context) -> str:
    value = text[start:end]
    length = len(digits_of(value))
    if not 6 <= length <= 20 or numbers.CODE_AFTER.match(text, end):
        return ""
    if text[start - 1 : start] == "+" and _USUAL.fullmatch(value):
        return ""
    if kind := number_kind(value):
        return kind
    if length > 9 and value.startswith("000"):  # a phone's stand-in
        return ""
    if context.numbers.get(value) in ("pseudonym", "iin", "inn") and not text[start - 1 : start].isalnum():
        return context.numbers[value]
    bank = context.cue == "iin" and length < 9  # a field named `bin` may hold the start of a card
    if len(text) - len(value) < 12 and not _WRITTEN_DATE.fullmatch(value):
        if context.cue in words.KINDS and not bank:
            return _fitting(context.cue, length)
        if context.cue in _LOOSE and length > 7 and not _DECIMAL.fullmatch(value):
            return kind_of(value) or ("" if numbers.kind_of(value) else _LOOSE[context.cue])
    if context.cue == "plain" and " " not in text:
        return "pseudonym" if kind_of(text) == "pseudonym" else ""  # an `account_id` may be the number itself
    if _is_part_of_a_code(text, start):
        return ""
    if _NOT_A_NUMBER.fullmatch(value) or words.is_something_else(text, start):
        return ""
    lettered = length < 8 and _LETTERED_END.search(text, max(0, start - 20), end) and _prefix(text, start)
    return _by_words(text, start, end, "document" if lettered else kind_of(value))


def _is_series(text: str, start: int, end: int, context: Context) -> bool:
    """Whether four digits are in a document's field, or are followed by the document's number."""
    if context.cue == "document":
        return end - start == len(text)
    year = text[start : start + 2] in ("19", "20") and end - start == 4
    number = None if year or words.is_something_else(text, start) else _JOINER.match(text, end)
    return bool(number and _kind(text, *number.span(1), context))


def _within(
    text: str, start: int, end: int, context: Context, patterns: tuple[re.Pattern[str], ...]
) -> Iterator[Hit]:
    """Try each run as one number, and failing that the parts that the next, stricter pattern sees."""
    for run in patterns[0].finditer(text, start, end):
        if run.span() == (start, end) and patterns[0] is not _ODD_NUMBER:
            kind = ""  # tried already
        elif len(run[0]) < 8 and len(digits_of(run[0])) == 4:
            kind = "document" if _is_series(text, *run.span(), context) else ""
        else:
            kind = _kind(text, *run.span(), context)
        if kind:
            known = context.numbers.get(numbers.identity(run[0]), kind)
            yield Hit(
                *run.span(), _fitting(known, len(digits_of(run[0]))) if not number_kind(run[0]) else kind
            )
            series = _prefix(text, run.start()) if kind == "document" and not number_kind(run[0]) else None
            if series and series.start + 1 < series.end <= run.start():
                yield series
        elif len(patterns) > 1:
            yield from _within(text, *run.span(), context, patterns[1:])


def find(text: str, context: Context) -> Iterator[Hit]:
    return _within(network.blanked(text, context), 0, len(text), context, (_ODD_NUMBER, _NUMBER, _UNBROKEN))


def _is_listed(kind: str, value: str, distance: int) -> bool:
    """Whether the list `value` is one number of `kind`. In a dialogue, the word stands in the question."""
    digits = digits_of(value)
    if kind == "card":
        return numbers.kind_of(digits) == "card"
    if kind == "phone":
        return distance <= _NEAR and bool(_SAID_PHONE.fullmatch(value))
    if len(digits) < 10 and kind != "ssn":
        return False
    return len(digits) in _LENGTHS[kind] and distance < (12 if kind in ("document", "pseudonym") else _NEAR)


def _find_in_pieces(text: str, context: Context) -> Iterator[Hit]:
    """A whole number that is written as a list, right after its name or in a passport's layout."""
    text = network.blanked(text, context)
    for match in _PIECES.finditer(text):
        length, start = len(digits_of(match[0])), match.start()
        if length < 9 or _NOT_A_NUMBER.fullmatch(match[0]) or numbers.CODE_AFTER.match(text, match.end()):
            continue
        if words.is_something_else(text, start) or any(map(number_kind, re.split("[,;и]", match[0]))):
            continue
        named = words.named_before(text, start)
        kinds = [kind for distance, kind in named if _is_listed(kind, match[0], distance)]
        if kinds or _PASSPORT.fullmatch(match[0]):
            yield Hit(*match.span(), kinds[0] if kinds else "document")


def _find_mixed(text: str, context: Context) -> Iterator[Hit]:
    """Numbers with letters among their digits, as on German passports and British licences."""
    for match in _MIXED.finditer(text):
        value, start = match[0], match.start()
        if len(digits_of(value)) < 4 or not 7 < len(value) < 19 or words.is_something_else(text, start):
            continue
        named = context.cue == "document" and value == text
        distance, kind = next(words.named_before(text, start), (_NEAR, ""))
        if named or (kind == "document" and distance <= 8) or words.hinted(text, start) == "document":
            yield Hit(*match.span(), "document" if is_number(value) else "pseudonym")


def _find_series(text: str, context: Context) -> Iterator[Hit]:
    for match in _SERIES.finditer(text):
        start, end = max(0, match.start() - words.FAR), match.end() + 60
        numbered = _SIX_DIGITS.search(text, max(start, match.start() - 30), end)
        if _SHORT_SERIES.fullmatch(match[1]) and not _NUMBER_FOLLOWS.match(text, match.end()):
            continue
        if match[1] not in _ABBREVIATIONS and (numbered or words.names_a_document(text[start:end])):
            yield Hit(*match.span(1), "document")


_DIGITS = (
    r"\d{5}|\d\d[^0-9\s]{1,8}\d\d[^0-9\s]{1,8}\d{3}|\d\d[ -]\d\d[ -]\d\d[ -]\d"
    r"|\d{3}[ .-]\d\d[ .-]\d{4}|\d\d(?: [-–/] \d\d){2}|(?:^|[^0-9-])\d\d[ -]\d\d[ -]\d\d"
    r"|[A-Z]{2} \d\d \d\d \d\d|\d(?:[ .-]\d){5}|\d{3}\D{1,8}(?:[1-9]\d\d|0[1-9]\d|00[1-9])"
)
_UNCUED = (
    r"(?:^|[^0-9A-Za-z.]|\\[nt]|\D\.)(?:\d{11,12}|4\d{19})(?:[^0-9A-Za-z]|$)|\d{3} ?- ?\d{3} ?- ?\d{3}"
    r"|\d{4}(?:[^0-9A-Za-z\s.-]{1,8}\d{4}){3}",
    *_LAYOUTS.values(),
    _LETTERED,
)
_MIXED_TRIGGER = r"[A-Z]\d+[A-Z]|\d[A-Z]{1,3}\d"
_LISTED = r"\d\d(?:[,;]| и) \d\d|\d \d, \d \d"
_ODDLY_PUNCTUATED = r"\d{3} ?[^0-9A-Za-z\s.,-]{1,8} ?\d{2,4} ?[^0-9A-Za-z\s.,-]{1,8} ?\d\d"
_ANY_WORD = rf"{words.TRIGGER}|{words.HINT_TRIGGER}|{words.OFFICIAL_TRIGGER}"
DETECTORS = (
    Detector(
        find,
        (
            (_DIGITS, _ANY_WORD),
            (rf"(?i:{words.OWNED})\d{{3}}", r"[ :—-]\d{3}(?:\D{0,8}\d){7}"),
            ("|".join(_UNCUED),),
            (_ODDLY_PUNCTUATED, numbers.ANY_CUE),
        ),
        cues=FIELDS,
    ),
    Detector(_find_in_pieces, ((_LISTED, _ANY_WORD), (_LISTED, numbers.ANY_CUE), (_PASSPORT.pattern,))),
    Detector(_find_mixed, ((_MIXED_TRIGGER, _ANY_WORD),), cues=("document",)),
    Detector(_find_series, ((r"(?i:сери[яиюей]|сер\.|series)", words.TRIGGER),)),
)

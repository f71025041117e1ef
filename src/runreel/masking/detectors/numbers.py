"""Cards and phones.

A run of digits is tried against each `Form` in turn. A form counts on its own evidence, such as a checksum,
or beside a cue word. Amounts, dates, decimals and parts of longer codes are left alone.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from runreel.masking.detectors import network
from runreel.masking.detectors.detector import Context, Detector, Hit
from runreel.masking.stand_ins import digits_of, format_of, luhn, number_kind, split_phone

LONG = 10  # a shorter number needs a plus sign or a cue

_SPACE = " \xa0\u2009\u202f"
_DASH = "\u2010\u2011\u2012\u2013\u2014\u2212-"
_GAP = f"[{_SPACE}().{_DASH}]{{0,3}}"
_BREAK = f"[{_SPACE}.{_DASH}]"
_SLASHED = re.compile(r"(?<![\w/.-])\d{3}/\d{3}-\d{4}(?![\w/-])")
_RUN = re.compile(rf"[+(0-9](?:(?:{_GAP}|\+)(?!(?<= )\d[0-9a-f]{{1,3}}:[0-9a-f:])[0-9]){{6,}}+")

CUES = {
    "phone": r"phone|\btel\b|mobile|\bcell\b|\bfax|\bcall(?:ing|ed)?\b|\bdial\b|whatsapp|\bsms\b|reach me"
    r"|\banswer(?:s|ing)? (?:at|on)|messages? (?:to|at|on)|text me|contact (?:me|us|at)"
    r"|\bph[.:]|\bcontact:|landline|hotline|viber|\bdesk\b|my (?:new |old |home |work )?number|my registered"
    r"|\bring me|reached (?:at|on)|\bc/b\b|\bcallback|\bmob\b|\bsip:|\blvm\b|voicemail|\bcaller.?id"
    r"|\bani[=:]|(?:in|out)bound (?:from|to)|\bzelle|байланыс|\bконт\.|\bсот\.|\btxt\b|\bcontact\W{1,4}$"
    r"|(?:new|old|best|home|work|other) (?:number|no\b)|(?:новый|старый|другой) номер"
    r"|мо[йе][а-я]{0,2} номер|для связи|свяжи|связаться|набери|вайбер|вотсап|телеграм|\bсмс|нөмірім"
    r"|сбп|на номер "
    r"|телефон|\bтел[.: ]|моб\.|мобильн|сотов|звон|факс|ватсап|қоңырау|ұялы|хабарлас",
    "card": r"card|\bcc\b|\bpan\b|\bvisa\b|\bamex\b|maestro|unionpay|\bcredit\b|\bdebit\b|\bcvv|\bcvc"
    r"|карт|переве[дс][а-я]* на|скин[а-я]+ на|оплат[а-я]* с ",
}
_CUES = {kind: re.compile(words) for kind, words in CUES.items()}
ANSWER = re.compile(r"[^\d?.]{0,32}[?.]\s{1,4}[^\W\d]{1,16}(?: \d)?: \D{0,48}")
"""What stands between a word in one speaker's question and the number in the other's answer."""
# A row in which the number, here a NUL, stands beside an e-mail address.
_CONTACT_ROW = re.compile(r'@[\w.-]+"? ?[,;|\t] ?"?\0|\0"? ?[,;|\t] ?"?[\w.+-]+@')
_ID = r"(?<!caller.)(?:\b|_)id|\border|\binvoice|\bticket|\bref|timestamp|заказ\w{0,2}|договор\w{0,2}|заявк\w"
_QUANTITY = r"amount|balance|limit|total|\bcode|transaction|сумм\w|лимит\w?|баланс\w?|\bкод"
_LABELS = {  # words that explain the bare digits after them as something else
    kind: re.compile(rf"(?:{words})(?: is| of| no| number)?\W{{0,5}}$")
    for kind, words in (("card", _ID), ("phone", f"{_ID}|{_QUANTITY}"))
}
CODE_BEFORE = re.compile(r"(?:[A-Za-z0-9]|[A-Z0-9]-|[0-9a-f]{4}-|[0-9]\.|\b0,|[$€£₽₸] ?)$")
CODE_AFTER = re.compile(
    r"(?!x\d|ext)[A-Za-z0-9]|-[0-9a-f]{4}|\.[0-9]|:[0-9]{2}\b"
    r"|(?:,\d\d)?\s?(?:[$€£₽₸%]|(?i:руб|тенге|теңге|тг\b|долл|евро|usd|eur|kzt|rub|tenge|dollar))"
)
_NOT_A_PHONE = re.compile(
    r"(?:19|20)\d\d([-.]?)[01]\d\1[0-3]\d(?: .*)?|[0-3]?\d([-.])[0-3]?\d\2(?:19|20)\d\d(?: .*)?"  # dates
    r"|\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}|.*\s000|\d+00000"  # decimals, IP addresses, round amounts
    r"|(?:19|20)\d\d\D+(?:19|20)\d\d|\d\d?\.\d\d ?\D ?\d\d?\.\d\d"  # years and opening hours
)
_BRAND = re.compile(
    r"4\d{15}(?:\d{3})?|(?:5[0-8]|2[2-7]|35|6\d)\d{14}|3[47]\d{13}|3[068]\d{12}|(?:8600|9860)\d{12}"
)
_YEARS = re.compile(r"(?:(?:19|20)\d\d)+")
_MOBILE = re.compile(r"[78](?:9\d|7[04-7])\d{8}")


def _is_card(value: str) -> bool:
    digits = digits_of(value)
    return bool(_BRAND.fullmatch(digits)) and not luhn(digits) and not _YEARS.fullmatch(digits)


def _is_grouped_card(value: str) -> bool:
    """Four groups of four are a card even when mistyped, unless they are years or round sums."""
    digits = digits_of(value)
    ordinary = _YEARS.fullmatch(digits) or digits[3::4] == "0000"
    return _is_card(value) or (bool(_BRAND.fullmatch(digits)) and not ordinary)


def _is_punctuated(value: str) -> bool:
    return not value.isdigit() and not _NOT_A_PHONE.fullmatch(value)


def _is_russian(value: str) -> bool:
    return bool(_MOBILE.fullmatch(value)) or _is_punctuated(value)


def _is_national(value: str) -> bool:
    return LONG <= len(digits_of(value)) <= 12 and _is_punctuated(value)


def _is_international(value: str) -> bool:
    return (len(digits_of(value)) > LONG and "." not in value) or not _NOT_A_PHONE.fullmatch(value[1:])


def _never(value: str) -> bool:
    return False


class Form(NamedTuple):
    kind: str
    pattern: str
    evident: Callable[[str], bool]  # whether it counts without a cue


_GROUP = f"[{_SPACE}.{_DASH}]{{1,3}}"
FORMS = (
    Form("phone", rf"\+[17](?:{_GAP}\d){{10}}", bool),
    Form("phone", rf"\+[1-9](?:{_GAP}\d){{7,14}}$", _is_international),
    Form("phone", rf"\+[1-9](?:{_GAP}\d){{10,14}}?", _is_international),  # another number follows
    Form("phone", rf"\+[1-9](?:{_GAP}\d){{7,9}}", _is_international),
    Form("card", rf"\d{{4}}({_GROUP})\d{{4}}\1\d{{4}}\1\d{{4}}(?:\1\d{{3}}$)?", _is_grouped_card),
    Form("card", rf"\d{{4}}({_GROUP})\d{{6}}\1\d{{4,5}}", _is_card),
    Form("card", rf"\d{{4}}(?:{_GROUP}\d{{4}}){{3}}|\d{{8}}{_GROUP}\d{{8}}|\d{{12,19}}", _is_card),
    Form("phone", rf"00[17]{_BREAK}\d{{3}}(?:{_GAP}\d){{7}}", _is_punctuated),
    Form("phone", rf"00[2-9]\d\d?{_BREAK}\d(?:{_GAP}\d){{7,10}}$", _is_punctuated),
    Form("phone", r"\([79]\d\d\) ?\d{7}", bool),
    Form("phone", rf"[78]{_GAP}[13-9]\d\d(?:{_GAP}\d){{7}}", _is_russian),
    Form(
        "phone",
        rf"(?:1{_BREAK}?)?(?:\( ?\d{{3}} ?\){_BREAK}?|\d{{3}}{_BREAK})\d{{3}}{_BREAK}\d\d{_BREAK}?\d\d",
        _is_punctuated,
    ),
    Form(
        "phone",
        rf"(?:\(0\d{{1,4}}\) ?|0\d{{1,4}}{_BREAK})\d{{2,8}}(?:{_BREAK}\d{{2,6}}){{0,3}}",
        _is_national,
    ),
    Form("phone", rf"(?:\((?=\d+ ?\)))?\d(?:(?:{_GAP}\d){{6,14}}$|(?:{_GAP}\d){{9,14}}?)", _never),
)
_FORMS = [(form, re.compile(rf"(?:{form.pattern})(?!\d)", re.ASCII)) for form in FORMS]
_KNOWN = re.compile(rf"\+?\d(?:{_GAP}\d){{{LONG - 1},33}}(?!\d)", re.ASCII)
_FIRST = re.compile(rf"\+|\((?= ?\d)|(?<!\d)\d(?=(?:{_GAP}\d){{6}})", re.ASCII)
_NEXT = re.compile(
    rf"\+|(?=\((?: ?\d{{3}}|0\d)|(?<!\d)(?:\d{{3}}|0\d|[178]{_GAP}\d{{3}})).(?=(?:{_GAP}\d){{6}})", re.ASCII
)
_SURE = re.compile(
    r"\+[1-9]|(?<!\d)(?:\d{11,19}(?!\d)|8[ -]?\(?(?:9\d|7[04-7])\d\)?[ -]\d{3}[ -]?\d\d[ -]?\d\d(?!\d))",
    re.ASCII,
)
_PATIENCE = 8
_UNBROKEN = re.compile(rf"[+(]|[\d.{_DASH}]+")


@lru_cache(maxsize=16)  # each form and each detector asks about the same number
def identity(value: str) -> str:
    """What all spellings of one number share."""
    return split_phone(value)[1]


def _cued(kind: str, text: str, start: int, end: int) -> bool:
    before = text[max(0, start - 48) : start].lower()
    after = text[end : end + 12].lower().lstrip(" (-")
    line = kind == "phone" and after.startswith(("office", "home", "work"))
    if line or _CUES[kind].search(before) or _CUES[kind].match(after):
        return True
    bare = kind == "phone" and end - start == LONG and text[start] != "1"  # a timestamp begins with 1
    if bare and _CONTACT_ROW.search(f"{before}\0{text[end : end + 48]}"):
        return True
    turn = text[max(0, start - 120) : start].lower()
    return ": " in turn and any(ANSWER.fullmatch(turn, cue.end()) for cue in _CUES[kind].finditer(turn))


def _classify(text: str, start: int, limit: int, context: Context) -> Hit | None:
    """The card, phone or known number that begins at `start`."""
    tried = []
    before = text[max(0, start - 24) : start]
    coded = (text[start] != "+" or context.cue == "plain") and CODE_BEFORE.search(before[-5:])
    if (whole := _KNOWN.match(text, start, limit)) and not (coded and before[-1].isalnum()):
        for spelling in (whole[0], whole[0].split()[0]):
            if kind := context.numbers.get(number := identity(spelling)) or number_kind(spelling):
                return Hit(start, start + len(spelling), kind)
            tried.append(number)
    for form, pattern in () if coded else _FORMS:
        if not (match := pattern.match(text, start, limit)):
            continue
        value, hit = match[0], Hit(start, match.end(), form.kind)
        if whole and whole.end() > hit.end:  # the longer number may yet become known
            context.passed_over.extend(tried)
        if format_of(form.kind).recognises(value) and (form.kind == "card" or form.evident(value)):
            return hit
        if value[0] != "+" and (kind := number_kind(value)):
            return hit._replace(kind=kind)
        if CODE_AFTER.match(text, hit.end):
            continue
        if context.numbers.get(number := identity(value)) == form.kind:
            return hit
        tried.append(number)
        weak = value.isdigit() or form.evident is _never
        if weak and (
            (context.cue == "plain" and " " not in text[:200]) or _LABELS[form.kind].search(before.lower())
        ):
            continue
        if form.evident(value):
            return hit
        cued = context.cue == form.kind or _cued(form.kind, text, start, hit.end)
        if cued and not _NOT_A_PHONE.fullmatch(value) and not _YEARS.fullmatch(digits_of(value)):
            return hit
    context.passed_over.extend(tried)
    return None


def find(text: str, context: Context) -> Iterator[Hit]:
    for run in _RUN.finditer(network.blanked(text, context)):
        place, limit = run.span()
        starts = _FIRST  # further into a run, only a form with evidence of its own can begin
        misses = 0  # after many, the run is a table of figures, and only the plainest forms are tried
        while start := (starts if misses < _PATIENCE else _SURE).search(text, place, limit):
            starts = _FIRST if start[0] in "+(" and start.start() == run.start() else _NEXT
            if hit := _classify(text, start.start(), limit, context):
                yield hit
                place, misses = hit.end, 0
            elif skipped := _UNBROKEN.match(text, start.start(), limit):
                place, misses = skipped.end(), misses + 1


def kind_of(value: str) -> str:
    """`card` or `phone` if the whole of `value` is evidently one."""
    hit = next(find(value, Context("", {}, [])), None)
    return hit.kind if hit and hit[:2] == (0, len(value)) else ""


def _at_least(count: int) -> str:
    """RE2 for `count` or more digits that do not begin like a fraction (`0.8`) or a date (`2027-01`)."""
    more, gap = rf"(?:(?:{_GAP}|\+)\d)", f"[{_SPACE}()+]{_GAP}"
    dash, dot = f"[{_DASH}]{_GAP}", rf"\.{_GAP}"
    first_five = (
        rf"[13-9]{more}{{4}}|0(?:{gap}|{dash})?\d{more}{{3}}|2\d{{3}}(?:{gap}|{dot})?\d",
        *(rf"2\d{{{n}}}(?:{gap}|{dash}|{dot})\d{more}{{{3 - n}}}" for n in range(3)),
    )
    digits = rf"(?:{'|'.join(first_five)}){more}{{{count - 5},}}|\d{{4}}{dash}\d{{3}}{more}{{{count - 7},}}"
    return rf"(?:^|[^0-9.]|(?:^|[^0-9])\.)(?:{digits})(?:[^0-9A-Za-z]|x\d|ext|$)"


ANY_CUE = (
    "(?i:"
    + "|".join(CUES.values()).replace(r"|\b", "|").replace(r"\W{1,4}$", r"\W{1,8}\d")
    + "|msisdn|contact.?number|\\d\\W{1,2}(?:office|home|work))"
)
DETECTORS = (
    Detector(
        find,
        ((_at_least(LONG),), (rf"\+\d(?:{_GAP}\d){{7}}",), (_at_least(7), ANY_CUE)),
        cues=("phone", "card"),
    ),
    Detector(
        lambda text, context: (Hit(*match.span(), "phone") for match in _SLASHED.finditer(text)),
        ((r"\d/\d{3}-\d{4}",),),
    ),
)

"""The checkable facts in a text, the same however they are written in English, Russian or Kazakh."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from functools import cache
from typing import Literal

from msgspec import Struct

ClaimKind = Literal["amount", "rate", "number", "date", "code", "document"]


class Claim(Struct, frozen=True):
    kind: ClaimKind
    value: str
    """A plain decimal, an ISO date with `?` for what is not said, or an id."""
    text: str
    """As it was written."""
    unit: str | None = None
    """`%`, a currency's code, or a unit of time, weight or data."""

    @property
    def key(self) -> tuple[str, str]:
        """Equal for claims that may be one fact. Units, where both have one, must agree too."""
        return "number" if self.kind in ("amount", "rate") else self.kind, self.value


_MONTHS = (
    r"jan(?:uary)?|январ\w+|қаңтар\w*",
    r"feb(?:ruary)?|феврал\w+|ақпан\w*",
    r"mar(?:ch)?|март[ае]?|наурыз\w*",
    r"apr(?:il)?|апрел\w+|сәуір\w*",
    r"(?-i:May)|ма[йяе]|мамыр\w*",
    r"june?|июн[ьяе]|маусым\w*",
    r"july?|июл[ьяе]|шілде\w*",
    r"aug(?:ust)?|август[ае]?|тамыз\w*",
    r"sep(?:t|tember)?|сентябр\w+|қыркүйе\w+",
    r"oct(?:ober)?|октябр\w+|қазан\w*",
    r"nov(?:ember)?|ноябр\w+|қараша\w*",
    r"dec(?:ember)?|декабр\w+|желтоқсан\w*",
)
_UNITS = {
    "%": r"%|per ?cent\b|процент\w*|пайыз\w*",
    "KZT": r"₸|kzt\b|tenge\b|тенге\b|теңге\w*|тг\b",
    "USD": r"(?:us)?\$|usd\b|(?:us )?dollars?\b|доллар\w*",
    "EUR": r"€|eur\b|euros?\b|евро\b|еуро\b",
    "RUB": r"₽|rub\b|ro?ubles?\b|руб(?:л\w+)?\b",
    "GBP": r"£|gbp\b|pounds?\b|фунт\w*",
    "kg": r"kgs?\b|kilo(?:gram)?s?\b|кг\b|килограмм\w*",
    "lb": r"lbs?\b",
    "mb": r"mb\b|мб\b",
    "gb": r"gb\b|гб\b|gigabytes?\b|гигабайт\w*",
    "minutes": r"min(?:ute)?s?\b|мин(?:ут\w*)?\b",
    "hours": r"hours?\b|час(?:а|ов)?\b|сағат\w*",
    "days": r"(?:(?:working|business|calendar|рабочи[хе]|календарны[хе]|жұмыс|күнтізбелік)[ ])?"
    r"(?:days?\b|день\b|дн(?:я|ей)\b|сут(?:ок|ки)\b|күн\w*)",
    "weeks": r"weeks?\b|недел\w+|апта\w*",
    "months": r"months?\b|мес(?:яц\w*)?\b|ай(?:ға|да|дан|лық)?\b",
    "years": r"years?\b|года?\b|лет\b|жыл(?:ға)?\b",
}
_SCALES = {
    10**3: r"thousand|тыс(?:яч\w*|\.)?|мың|(?<=\d)k",
    10**6: r"million|mln|млн\.?|миллион\w*|(?<=\d)(?-i:M)",
    10**9: r"billion|bn|млрд\.?|миллиард\w*",
}
# "One" is left out: in all three languages it is more often an article or a pronoun.
_SPELLED = {
    word: value
    for value, words in {
        2: "two два две двух екі",
        3: "three три трех трёх үш",
        4: "four четыре четырех четырёх төрт",
        5: "five пять пяти бес",
        6: "six шесть шести алты",
        7: "seven семь семи жеті",
        8: "eight восемь восьми сегіз",
        9: "nine девять девяти тоғыз",
        10: "ten десять десяти",
        11: "eleven одиннадцать",
        12: "twelve двенадцать двенадцати",
        30: "thirty тридцать тридцати отыз",
    }.items()
    for word in words.split()
}
_MONTH, _UNIT, _SCALE = ("|".join(words) for words in (_MONTHS, _UNITS.values(), _SCALES.values()))
_DAY, _YEAR = r"[0-3]?\d(?!\d)", r"(?:19|20)\d\d(?!\d)"
_SPACE = "[ \u00a0\u202f\u2009]"
_CLAIM = rf"""
    (?P<listed>^[ \t]*\d{{1,2}}[.)][ ]|\b24/7\b)
    | \[\^?(?P<marks>\d{{1,3}}(?:[,;][ ]?\d{{1,3}})*
        |(?=[^][\s]{{0,80}}[\d_.-])[^\W\d][\w./\#:-]{{1,80}})\](?!\()
    | (?P<phone>\+\d(?:[ ()-]{{0,2}}\d){{9,14}})
    | (?<![\w.])(?:
        (?P<address>https?://[^\s<>"')\]]*[\w/]|[\w.+-]{{1,64}}@[\w-]+(?:\.[\w-]+)+)
        | (?P<iso>{_YEAR}-\d\d-\d\d)(?:T[\d:.]+(?:Z|[+-]\d\d:?\d\d)?)?
        | (?P<dotted>{_DAY}[./]{_DAY}[./]{_YEAR})
        | (?P<dated>
            (?:{_YEAR}[ ]жыл\w*[ ])?{_DAY}(?:st|nd|rd|th|-?го)?[ -](?:of[ ])?(?:{_MONTH})\b(?:,?[ ]{_YEAR})?
            | (?:{_MONTH})\.?[ ](?:{_YEAR}|{_DAY}(?:st|nd|rd|th)?(?:,?[ ]{_YEAR})?))
        | (?P<time>[01]?\d(?::[0-5]\d)?{_SPACE}?[ap]\.?m\b|[0-2]?\d:[0-5]\d(?!\d))
    )
    | (?<!\w)(?:
        (?P<minus>(?<![^\s(:=])[-−])?
        (?:(?P<before>(?:us)?\$|[€£₸₽]|kzt|usd|eur|rub|gbp){_SPACE}?)?
        (?P<digits>\d{{1,3}}(?:(?:{_SPACE}|')\d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*
            |(?:{"|".join(_SPELLED)})\b)
        (?:{_SPACE}?(?P<scale>{_SCALE})(?!\w))?
        (?:(?:{_SPACE}|-)?(?P<unit>{_UNIT})|(?:st|nd|rd|th)?(?!\w))
        | (?P<code>(?=[\w-]{{0,40}}\d)\w+(?:-\w+)*)
    )"""
_NAME = re.compile(r"\w(?:[\w./#:-]*\w)?")


@cache
def _pattern() -> re.Pattern[str]:
    """Slow to compile, and a replay that repeats word for word never needs it."""
    return re.compile(_CLAIM, re.IGNORECASE | re.VERBOSE | re.MULTILINE)


def read_claims(text: str, document_ids: Collection[str] = ()) -> list[Claim]:
    """Each claim once. A document is cited by one of `document_ids`, or by a mark such as [2] or [kb-7]."""
    ids = {name.casefold(): name for name in document_ids if not name.isalpha() and not name.isdigit()}
    words = {name.casefold(): name for name in document_ids}
    found: list[Claim] = []

    def cited(match: re.Match[str]) -> str:
        bracketed = text[max(match.start() - 1, 0) : match.start()] == "["
        if (name := (words if bracketed else ids).get(match[0].casefold())) is None:
            return match[0]
        found.append(Claim("document", name, match[0]))
        return " "

    rest = _NAME.sub(cited, text) if document_ids else text
    stated = [claim for match in _pattern().finditer(rest.replace("*", "")) for claim in _claims(match)]
    return list({(claim.key, claim.unit): claim for claim in stated + found}.values())


def unmatched(claims: Collection[Claim], others: Collection[Claim]) -> list[Claim]:
    """The claims that `others` do not make."""
    units: dict[tuple[str, str], set[str | None]] = {}
    for other in others:
        units.setdefault(other.key, set()).add(other.unit)
    return [
        claim
        for claim in claims
        if claim.key not in units or (claim.unit and not units[claim.key] & {claim.unit, None})
    ]


def _claims(match: re.Match[str]) -> Iterator[Claim]:
    text = match[0]
    if match["marks"]:
        yield from (Claim("document", mark, f"[{mark}]") for mark in re.split("[,;] ?", match["marks"]))
    elif match["phone"]:
        yield Claim("code", re.sub(r"\D", "", text), text)
    elif match["address"] or match["code"]:
        yield Claim("code", text.casefold(), text)
    elif match["time"]:
        yield Claim("date", _time(text), text)
    elif match["iso"] or match["dotted"] or match["dated"]:
        yield Claim("date", match["iso"] or _date(text), text)
    elif match["digits"]:
        yield _quantity(match)


def _time(text: str) -> str:
    hour, minute, *_ = *map(int, re.findall(r"\d+", text)), 0
    if text[-1].isalpha():
        hour = hour % 12 + 12 * ("p" in text.lower())
    return f"{hour:02}:{minute:02}"


def _date(text: str) -> str:
    """Figures alone are read day first, unless that cannot be."""
    numbers = re.findall(r"\d+", text)
    year = next((number for number in numbers if len(number) == 4), "????")
    small = [int(number) for number in numbers if len(number) < 4]
    named = (n for n, month in enumerate(_MONTHS, 1) if re.search(rf"\b(?:{month})\b", text, re.IGNORECASE))
    if month := next(named, None):
        return f"{year}-{month:02}-{f'{small[0]:02}' if small else '??'}"
    day, month = small if small[1] <= 12 else small[::-1]
    return f"{year}-{month:02}-{day:02}"


def _quantity(match: re.Match[str]) -> Claim:
    written = match["unit"] or match["before"] or ""
    unit = next((name for name, words in _UNITS.items() if re.fullmatch(words, written, re.IGNORECASE)), None)
    digits = match["digits"].casefold()
    plain = str(_SPELLED.get(digits) or _plain(digits, fraction=unit == "%" or bool(match["scale"])))
    if not re.fullmatch(r"\d{1,24}(\.\d{1,24})?", plain):
        return Claim("code", digits, match[0])  # a version, a clause or an account
    scales = (n for n, words in _SCALES.items() if re.search(f"(?:{words})$", _scaled(match), re.IGNORECASE))
    value = Decimal(plain) * (next(scales, 1) if match["scale"] else 1) * (-1 if match["minus"] else 1)
    kind: ClaimKind = "rate" if unit == "%" else "amount" if unit and unit.isupper() else "number"
    return Claim(kind, f"{value.normalize():f}", match[0], unit)


def _scaled(match: re.Match[str]) -> str:
    return match.string[match.start("digits") : match.end("scale")]


def _plain(digits: str, fraction: bool) -> str:
    """One comma before three digits groups thousands, except in a rate or before a word such as million."""
    digits = re.sub(rf"{_SPACE}|'", "", digits)
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", digits) and not (fraction and digits.count(",") == 1):
        return digits.replace(",", "")
    if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3}){2,}|[1-9]\d{0,2}(\.\d{3})+,\d+", digits):
        digits = digits.replace(".", "")
    return digits.replace(",", ".")

"""Dates of birth, in a field or beside words that say so. Other dates stay."""

import re
from collections.abc import Iterator

from runreel.masking.detectors.detector import Context, Detector, Hit
from runreel.masking.months import MONTH, SAID_DAY

_YEAR = r"(?:19|20)\d\d"
_DAY = rf"(?:[0-3]?\d(?:st|nd|rd|th|-?го|-?е)?|(?<!\w)(?:{SAID_DAY}))"
_DATE = re.compile(
    rf"(?<!\d)(?:{_YEAR}[./-]\d\d?[./-]\d\d?|\d\d?[./ -]\d\d?[./ -]{_YEAR}|\d\d?([./-])\d\d?\1\d\d(?![./-]\d)"
    rf"|{_YEAR}[01]\d[0-3]\d|[0-3]\d[0-3]\d{_YEAR}"
    rf"|{_DAY}(?: of |[ -])?(?:{MONTH})(?![a-z])(?:\.?,?[ -]?{_YEAR})?"
    rf"|(?<!\w)(?:{MONTH})\.? (?:the )?{_DAY}(?!\w)(?:,? {_YEAR})?)(?!\d)",
    re.IGNORECASE,
)
_DOTTED = re.compile(r"(\d\d)\.(\d\d)\.(19|20)(\d\d)")
_IIN = re.compile(r"(?<!\d)(\d{6})\d{6}(?!\d)")
_CUE = r"birth.?(?:date|day|dt)?|dob|d\.o\.b|born|\bb\.|\bд[./] ?р|\bдр|рожд\."
_CUE += r"|рождени[яе]|родил(?:ся|ась)|туған(?:.күн\w{0,4})?"
_FILLER = r"is|was|on|it'?s|the|please|у меня|это|мо[йя]|\w+(?=:)"  # the last is a speaker's label
_BEFORE = re.compile(rf"(?:{_CUE})(?:\W{{1,6}}(?:{_FILLER})){{0,3}}\W{{1,6}}$")
_PATRONYMIC = re.compile(r"(?:[вь]ич|вна|ұлы|қызы)[ ,;(|\t]{1,3}$")
_AFTER = re.compile(
    r" ?(?:г\. ?р\b|г/р|гр\.|года? рожд|г\. рожд|ж\. ?т\b|(?:[дт][ае] |жылы |ж\. ?)?туған|туылған)"
)


def _is_a_persons(text: str, start: int, end: int) -> bool:
    """Whether a date of the last century follows a patronymic, or a date repeats the IIN beside it."""
    if not (date := _DOTTED.fullmatch(text, start, end)):
        return False
    day, month, century, year = date.groups()
    before = text[max(0, start - 24) : start].lower()
    iins = _IIN.findall(f"{before} {text[end : end + 24]}")
    return year + month + day in iins or (century == "19" and bool(_PATRONYMIC.search(before)))


def find(text: str, context: Context) -> Iterator[Hit]:
    for date in _DATE.finditer(text):
        start, end = date.span()
        if (
            (context.cue == "birth_date" and not start)
            or _BEFORE.search(text[max(0, start - 56) : start].lower())
            or _AFTER.match(text[end : end + 16].lower())
            or _is_a_persons(text, start, end)
        ):
            yield Hit(start, end, "birth_date")


_WORDS = r"(?i:birth|dob|d\.o\.b|born|рожд|родил|туған|туылған|г\. ?р|г/р|\d ?гр\.|ж\. ?т)"
_SHORTHAND = r"(?i:\bb\.|д[./]? ?р)\W{1,3}\d\d?[./]\d"
_IN_A_ROW = r"\.\d\d\.19\d\d|\.\d\d\.20\d\d[ ,;|\t]+\d{12}|\d{12}[ ,;|\t]+\d\d\.\d\d\.20"
_DATED = (
    rf"(?i:\d[./ -]\d\d?[./ -]\d|\d{{8}}|(?:\d-?|(?:st|nd|rd|th|го|е) )(?: |of )?(?:{MONTH})"
    rf"|(?:{MONTH})\.? (?:\d|the |[a-z-]+(?:st|nd|rd|th)))"
)
DETECTORS = (Detector(find, ((_WORDS, _DATED), (_SHORTHAND,), (_IN_A_ROW,)), cues=("birth_date",)),)

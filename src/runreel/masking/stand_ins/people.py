"""Stand-ins for names and dates of birth.

Each word of a name has its own stand-in, in the word's script and letter case. Splitting a name or changing
its case therefore gives the same result before masking and after it.
"""

import re

from runreel.masking.months import MONTHS, SAID_DAY
from runreel.masking.stand_ins.parts import Format, digit_shape, keyed

_LATIN = ("masked", "bdfghjklmnprstvz", "aeiou")
_CYRILLIC = ("имярек", "бвгджзклмнпрстфш", "аеиоу")
_NAME = re.compile("|".join(f"{mark}(?:[{one}][{two}]){{3}}" for mark, one, two in (_LATIN, _CYRILLIC)))
_DAY_OR_MONTH = re.compile(r"(?<![\d:T])\d\d?(?![\d:])")
_SHORT_YEAR = re.compile(r"(\d\d?[./-]\d\d?)([./-]\d\d)")
_YEAR_FIRST = re.compile(r"(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d")
_ORDINAL = re.compile(r"(?<=1)(?i:nd|rd|th)")
_SAID_DAY = re.compile(SAID_DAY, re.IGNORECASE)
_MONTH = re.compile("|".join(f"({names})" for names in MONTHS.values()), re.IGNORECASE)


def _name(key: bytes, word: str) -> str:
    mark, consonants, vowels = _CYRILLIC if "Ѐ" <= word[0] <= "ӿ" else _LATIN
    number = keyed(key, word.upper().casefold())
    syllables = [(number >> 32 * place) % 80 for place in range(3)]
    name = mark + "".join(consonants[one % 16] + vowels[one // 16] for one in syllables)
    return name.upper() if word.isupper() else name if word.islower() else name.capitalize()


def is_name(word: str) -> bool:
    return len(word) == 12 and bool(_NAME.fullmatch(word.lower()))


def shrunk(text: str) -> str:
    """`text` with one letter for each name's stand-in, which is longer than most real names."""
    return re.sub(_NAME.pattern, "x", text, flags=re.IGNORECASE)


def _name_shape(stand_in: str) -> str:
    return r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f]){0,63}"


def _new_year(date: str) -> str:
    """The first of January of the same year, so that an age stays nearly right."""
    if len(date) == 8 and date.isdigit():
        return f"{date[:4]}0101" if _YEAR_FIRST.fullmatch(date) else f"0101{date[4:]}"
    date, year = short.groups() if (short := _SHORT_YEAR.fullmatch(date)) else (date, "")
    date = _DAY_OR_MONTH.sub(lambda part: "1".zfill(len(part[0])), _SAID_DAY.sub("1", date))
    return _MONTH.sub(lambda month: list(MONTHS)[(month.lastindex or 1) - 1], _ORDINAL.sub("st", date)) + year


def _date_shape(stand_in: str) -> str:
    return r"\w[\w .,-]{2,48}?" if _MONTH.search(stand_in) else digit_shape(stand_in)


FORMATS = {
    "name": Format(_name, is_name, _name_shape),
    "birth_date": Format(
        lambda key, date: _new_year(date), lambda date: _new_year(date) == date, _date_shape
    ),
}

"""What replaces a masked value.

A stand-in depends on the key and the normalised value alone, keeps the value's format where it can,
and carries a mark that is recognised without the key. The marks are a stored format: never change one.
"""

from functools import lru_cache

from runreel.masking.stand_ins import addresses, basic, documents, people
from runreel.masking.stand_ins.basic import DROPPED, EMAIL_DOMAIN, TOKEN, is_number, split_phone
from runreel.masking.stand_ins.parts import Format, digits_of, luhn
from runreel.masking.stand_ins.people import shrunk

__all__ = [
    "DROPPED",
    "EMAIL_DOMAIN",
    "TOKEN",
    "digits_of",
    "format_of",
    "is_number",
    "is_stand_in",
    "luhn",
    "number_kind",
    "shape",
    "shrunk",
    "split_phone",
]

_FORMATS = {**basic.FORMATS, **documents.FORMATS, **addresses.FORMATS, **people.FORMATS}
_NUMBERS = [(kind, _FORMATS[kind].recognises) for kind in ("card", "iin", "inn", "snils", "document")]


def format_of(kind: str) -> Format:
    """A kind with no format of its own, such as a field's or a user pattern's, gets a pseudonym."""
    return _FORMATS.get(kind, basic.PSEUDONYM)


@lru_cache(maxsize=16)  # each detector asks about the same number
def number_kind(value: str) -> str:
    """The kind of stand-in that the number `value` is, if any. Phones' marks are too short to go by."""
    digits = digits_of(value)
    if len(digits) < 6 or not (digits[:2] in ("00", "90") or "9" in digits[2:7:4]):
        return ""
    return next((kind for kind, recognises in _NUMBERS if recognises(digits)), "")


def is_stand_in(kind: str, value: str) -> bool:
    """A protected field may also hold a stand-in of another kind."""
    if format_of(kind).recognises(value):
        return True
    if kind != "pseudonym":
        return False
    return bool(number_kind(value)) if is_number(value) else all(map(people.is_name, value.split()))


def shape(kind: str, stand_in: str) -> str:
    """An `re` pattern, without groups, for the real values that `stand_in` could have replaced."""
    return format_of(kind).shape(stand_in)

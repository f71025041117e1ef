"""Protected fields that are spelled out in text: headers, query strings, reprs and JSON inside prose."""

import re
from collections.abc import Iterator

from runreel.masking.detectors import births, documents, numbers
from runreel.masking.detectors.detector import Context, Detector, Hit
from runreel.masking.names import finder
from runreel.masking.rules import Fields, is_model_text
from runreel.masking.stand_ins import is_number, shrunk

_WHOLE = ("secret", "token", "pseudonym", "dropped")
_BY_CUE = {
    **dict.fromkeys(documents.FIELDS, documents.find),
    **dict.fromkeys(numbers.CUES, numbers.find),
    "birth_date": births.find,
}

_SIGN = re.compile(r"""(?<=\w)["']?\]?[ \t]?([:=])[ \t]*+(?:SecretStr\(|b(?=["']))?""")
_SHORT = re.compile(r"""["']([^"'\n]{4,40})["']|(?<==)([A-Z]{0,2}\d[\d./-]{4,30}+)(?![\w%+]| \d)""")
_NAME_BACKWARDS = re.compile(r"[\w.-]+(?: \w+)?")
_QUOTED = re.compile(r""""((?:[^"\\\n]|\\.)*+)"?|'((?:[^'\\\n]|\\.)*+)'?""")
_LINE = re.compile(r"""[^\r\n"'\\]+(?<! )""")
# Up to the next field or the end of the line.
_PHRASE = re.compile(
    r"""(?![\[{<]|masked_)(?:(?![,;|]? [\w.-]{1,40}[:=])[^\r\n"\\]){1,120}(?<![ .,;])(?!\w)"""
)
_ADDRESS = re.compile(r"(?i:address|адрес)")
_WORD = re.compile(r"""[^\s"'&\\]+(?<![.,;)}\]])""")
_DIGITS = re.compile(r"[A-Z]{0,2}\d[\dA-Z]*(?:[ -]\d[\dA-Z]*)*(?!\w)")
_PLACEHOLDER = re.compile(r"\$?\{.*|<.*|\[.*|\*+|%s|=.*|None|null|[Tt]rue|[Ff]alse|str|string")
_TEMPLATE = re.compile(r"\$?\{+ ?\w+ ?\}+|\*+")
_EMPTY = re.compile(
    rf"{_TEMPLATE.pattern}|(?i:none|null|n/a|true|false|yes|no|string|required|optional|да|нет)"
)
_HEADER = re.compile(r"(?i:authorization|cookie)$")
_HEADER_VALUE = re.compile(r"(?i:bearer|basic|token|digest) |[\w.-]+=|\S*\d|masked_\w+; [\w.-]+=")
_NAME = re.compile(
    r"""["']([^"'\n]{1,80})["']|(?<==)(?!None|null)([^\W\d_]{2,32})(?=&|$)"""
    r"|(?!None)([A-ZА-Я][a-zа-яё]{1,32}(?: [A-ZА-Я][a-zа-яё]{1,32}){0,2})(?![\w(.])"
)
_CODE = re.compile(
    r"(?:self|cls|os|settings|config|args|request)\.[a-z_A-Z]|[A-Za-z_.]{3,64}(?:\(|\[[\"'A-Z])"
)
_VARIABLE = re.compile(r"[a-z]*(?:[._]+[a-z]+)+")
_PROSE = re.compile(r"[^\W\d_]+[.,]? +[^\W\d]")


def _value(text: str, sign: re.Match[str], name: str, treatment: str) -> tuple[int, int] | None:
    """Where the value after `sign` lies, unless what follows is a placeholder or a sentence."""
    place = sign.end()
    if quoted := _QUOTED.match(text, place):
        start, end = quoted.span(quoted.lastindex or 0)
        said = treatment == "token" and (
            len(shrunk(text[start:end])) < 8 or (" " in quoted[0] and is_model_text(text[start:end]))
        )
        return None if start == end or said or _TEMPLATE.fullmatch(text, start, end) else (start, end)
    if _HEADER.search(name) and _HEADER_VALUE.match(text[place : place + 80]):
        line = _LINE.match(text, place)
        return line.span() if line else None
    wordy = treatment == "dropped" or (treatment == "pseudonym" and _ADDRESS.search(name))
    if wordy and sign[1] == ":" and (phrase := _PHRASE.match(text, place)):
        return None if _PLACEHOLDER.fullmatch(phrase[0]) else phrase.span()
    if treatment == "pseudonym" and (digits := _DIGITS.match(text, place, place + 64)):
        return digits.span() if is_number(digits[0]) else None
    if _PLACEHOLDER.fullmatch(text[place : place + 1]) or (sign[1] == ":" and _PROSE.match(text, place)):
        return None
    word = _WORD.match(text, place)
    if word and (_CODE.match(text, place) or (treatment == "token" and _VARIABLE.fullmatch(word[0]))):
        return None
    if not word or _PLACEHOLDER.fullmatch(word[0]) or (treatment == "token" and len(shrunk(word[0])) < 8):
        return None
    return word.span()


def in_field(text: str, start: int, end: int, treatment: str, context: Context) -> Iterator[Hit]:
    """What a part of `text` would give as the value of a field."""
    value = text[start:end]
    if treatment == "name":
        yield from finder.in_field(text, start, end)
    elif find := _BY_CUE.get(treatment):
        for hit in find(value, context._replace(cue=treatment)):
            yield Hit(start + hit.start, start + hit.end, hit.kind)
    elif treatment in _WHOLE and not _EMPTY.fullmatch(value):
        if treatment == "pseudonym":
            card = numbers.kind_of(value) == "card"
            yield Hit(start, end, "card" if card else documents.kind_of(value) or treatment)
        elif treatment != "token" or not is_model_text(value):
            yield Hit(start, end, "dropped" if treatment == "dropped" else "secret")


def detector(fields: Fields) -> Detector:
    def find(text: str, context: Context) -> Iterator[Hit]:
        place = 0
        while sign := _SIGN.search(text, place):
            place = sign.end()
            backwards = _NAME_BACKWARDS.match(text[max(0, sign.start() - 64) : sign.start()][::-1])
            name = backwards[0][::-1] if backwards else ""
            treatment = fields.treatment(name)
            if treatment == "name" and (value := _NAME.match(text, place)):
                yield from finder.in_field(text, *value.span(value.lastindex or 0))
            if treatment in _BY_CUE and (value := _SHORT.match(text, place)):
                yield from in_field(text, *value.span(value.lastindex or 0), treatment, context)
            if treatment not in _WHOLE:
                continue
            if found := _value(text, sign, name, treatment):
                yield Hit(*found, "secret" if treatment == "token" else treatment)
                place = found[1]

    return Detector(find, ((fields.trigger,),), verbatim=True)

"""Fields that XML or a table spells out: a tag, an attribute or a column's heading names the value."""

import re
from collections.abc import Iterator

from runreel.masking.detectors.assignments import in_field
from runreel.masking.detectors.detector import Context, Detector, Hit
from runreel.masking.rules import LABEL_KEYS, VALUE_KEYS, Fields

_TAG = re.compile(
    r"<(/?)(?:[\w.-]{1,32}:)?([^\W\d][\w.-]{0,63}+)(\s[^<>]{0,400}+)?(/?)>"
    r"(?:\s*+(?:<!\[CDATA\[)?([^<>]*[^<>\s])(?<!\]\])(?:\]\]>)?\s*+(?=</))?"
)
_LABEL = re.compile(rf"""\s(?:{"|".join(LABEL_KEYS)})=["']([^"']+)""", re.IGNORECASE)
_VALUE = re.compile(rf"""\s(?:{"|".join(VALUE_KEYS)})=["']([^"']+)""", re.IGNORECASE)
_DEEPEST = 3  # `<DbtrAcct><Id><Othr><Id>` in ISO 20022

_LINE = re.compile(r"[^\r\n]+")
_HEADING = re.compile(r"[^\W\d][\w./№#-]*(?: [\w./№#-]+){0,3}|[№#]?")
_CELLS = {
    sign: re.compile(rf'(?:^|{re.escape(sign)}) *+(?:"((?:[^"]|"")*+)"|([^{sign}]*))') for sign in "|\t;,"
}
_RULE = re.compile(r"[\s|:-]*")


def _elements(text: str, context: Context, fields: Fields) -> Iterator[Hit]:
    opened: list[str] = []  # the treatments of the elements around
    for tag in _TAG.finditer(text):
        closes, name, attributes = tag[1], tag[2], tag[3] or ""
        if closes:
            del opened[-1:]
            continue
        label = _LABEL.search(attributes)
        treatment: str = fields.treatment(name)
        if name.lower() in (*VALUE_KEYS, "id"):
            treatment = next(
                (one for one in reversed(opened[-_DEEPEST:]) if one not in ("", "plain")), treatment
            )
        if label and not treatment:
            treatment = fields.labelled(label[1])
        if value := _VALUE.search(text, *tag.span(3)) if attributes else None:
            yield from in_field(text, *value.span(1), treatment, context)
        if tag[5]:
            yield from in_field(text, *tag.span(5), treatment, context)
        if not (tag[4] or attributes.endswith("/")):
            opened.append(treatment)


def _cells(line: re.Match[str], sign: str) -> list[tuple[int, int]]:
    places = []
    for cell in _CELLS[sign].finditer(" " + line[0]):
        value, start = cell[cell.lastindex or 0], line.start() + cell.start(cell.lastindex or 0) - 1
        places.append((start + len(value) - len(value.lstrip(" *`")), start + len(value.rstrip(" *`"))))
    return places


def _columns(text: str, context: Context, fields: Fields) -> Iterator[Hit]:
    """A table is a line of short headings and the lines of as many cells below it."""
    sign, treatments = "", list[str]()
    for line in _LINE.finditer(text):
        if sign and len(cells := _cells(line, sign)) == len(treatments):
            for (start, end), treatment in zip(cells, treatments, strict=True):
                if treatment and not _RULE.fullmatch(text, start, max(start, end)):
                    yield from in_field(text, start, end, treatment, context)
            continue
        sign = next((one for one in _CELLS if one in line[0]), "")
        prose = sign in ",;" and f"{sign} " in line[0]
        names = [] if prose or not sign else [text[start:end] for start, end in _cells(line, sign)]
        treatments = [fields.treatment(name) for name in names]
        if not any(treatments) or not all(map(_HEADING.fullmatch, names)):
            sign = ""


def detectors(fields: Fields) -> tuple[Detector, Detector]:
    row = r"""(?:[,;][^ \n"]|"[,;]\\*"|\||\t|\\t)[^\n{}:]*[a-zA-Zа-яА-ЯіңәүұІ0-9"|\r] *(?:\\+r)?(?:\n|\\n)"""
    return (
        Detector(
            lambda text, context: _elements(text, context, fields),
            ((r"""<\\*/[^\s<>]+>|["'] ?\\*/>|["'] value=""", rf"""{fields.names}\d*(?:>|\\*["']| \w+=)"""),),
            verbatim=True,
        ),
        Detector(
            lambda text, context: _columns(text, context, fields),
            ((fields.trigger, row),),
        ),
    )

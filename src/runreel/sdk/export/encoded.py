"""Mask text that the application holds as bytes. JSON keeps those in base64, where no detector reads."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from runreel.model import Span
from runreel.model import attributes as names

if TYPE_CHECKING:
    from runreel.masking import Known, Masker

_VALUES = (
    *(names.INPUT, names.OUTPUT, names.TOOL_ARGUMENTS, names.TOOL_RESULT),
    *(names.DOCUMENTS, names.CANDIDATES, names.FILTERS, names.ERROR_ARGUMENTS, names.ERROR_ATTRIBUTES),
)
_BASE64 = re.compile(r'"([A-Za-z0-9+/]{7,}+={0,2})"(?!:)')
_BINARY = re.compile(r"[\x00-\x08\x0e-\x1f]")


def masked_spans(masker: "Masker", spans: list[Span], known: "Known | None" = None) -> list[Span]:
    """Each text goes through masking beside the rest of its run, as an attribute, and then back in place."""
    texts = [dict(_texts(span)) for span in spans]
    beside = [
        replace(span, attributes=span.attributes | {_name(n): text for n, text in enumerate(own.values())})
        if own
        else span
        for span, own in zip(spans, texts, strict=True)
    ]
    masked = masker.spans(beside, known)
    for span, own in zip(masked, texts, strict=True):
        after = {encoded: span.attributes.pop(_name(n), "") for n, encoded in enumerate(own)}
        if changed := {encoded: text for encoded, text in after.items() if text != own[encoded]}:
            _put_back(span, changed)
    return masked


def _name(number: int) -> str:
    return f"runreel.decoded.{number}"


def _texts(span: Span) -> Iterator[tuple[str, str]]:
    for name in _VALUES:
        if type(value := span.attributes.get(name)) is str:
            for encoded in set(_BASE64.findall(value)):
                with suppress(ValueError):  # a word, an id, or bytes that are no text
                    if not _BINARY.search(text := base64.b64decode(encoded).decode()):
                        yield encoded, text


def _put_back(span: Span, texts: dict[str, str]) -> None:
    quoted = {old: f'"{base64.b64encode(text.encode()).decode()}"' for old, text in texts.items()}
    for name in _VALUES:
        if type(value := span.attributes.get(name)) is str:
            span.attributes[name] = _BASE64.sub(lambda found: quoted.get(found[1], found[0]), value)

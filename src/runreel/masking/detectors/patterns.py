"""The user's own patterns."""

import re
from collections.abc import Iterator

import re2

from runreel.masking.detectors.detector import Context, Detector, Hit
from runreel.masking.known import encodable
from runreel.masking.stand_ins import format_of
from runreel.model import RunreelError

_TOKEN = re.compile(r"\\[pP]\{.*?\}|\\.|\[\^?\]?(?:\[:.*?:\]|\\.|[^\]])*\]|.", re.DOTALL)
_ANCHORS = ("^", "$", r"\A", r"\z", r"\b", r"\B")
_ESCAPABLE = re.compile(
    r"""^\.$|\[[\^:]|["/\0-\x1f]|\\[\\sSWDPCnrtfx0-7]|\\p(?!\{?L)|[^\w\[]-.|\w-[^\w\]]|[0-9A-Z]-[a-z]"""
)
_MORE_DIGITS = re.compile("[0-9]{1,6}")


def detector(name: str, pattern: str) -> Detector:
    """Masks the pattern's first group, or the whole match if it has none."""
    options = re2.Options()
    options.log_errors = False
    try:
        compiled = re2.compile(pattern, options)
    except re2.error as error:
        raise RunreelError(
            f"The masking pattern {name!r} is not valid RE2: {error.args[0].decode(errors='replace')}. "
            "RE2 has no look-around and no back-references."
        ) from None
    kind = name if format_of(name) is format_of("pseudonym") else "pseudonym"

    def find(text: str, context: Context) -> Iterator[Hit]:
        for match in compiled.finditer(encodable(text)):
            start, end = match.span(min(compiled.groups, 1))
            more = _MORE_DIGITS.match(text, end)
            if more and format_of(kind).recognises(text[start : more.end()]):  # a lengthened stand-in
                end = more.end()
            if start < end:
                yield Hit(start, end, kind)

    return Detector(find, _triggers(pattern))


def _triggers(pattern: str) -> tuple[tuple[str, ...], ...]:
    """The pattern without its anchors, which would not hold inside a JSON document.

    If it can match a character that JSON escapes, any such escape triggers it too.
    """
    if r"\Q" in pattern:
        return (("(?s).",),)
    loose = _TOKEN.sub(lambda token: "(?:)" if token[0] in _ANCHORS else token[0], pattern)
    escapable = any(_ESCAPABLE.search(token) for token in _TOKEN.findall(pattern))
    return ((loose,), (r"\\",)) if escapable else ((loose,),)

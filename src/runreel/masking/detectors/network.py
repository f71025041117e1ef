"""IP addresses. Loopback, masks, well-known resolvers and versions name nobody.

A port above 999 goes with its address: behind a carrier's shared address, the port tells the subscriber.
"""

import re
from collections.abc import Iterator
from ipaddress import IPv6Address

from runreel.masking.detectors.detector import Context, Detector, Hit
from runreel.masking.stand_ins import format_of

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_FOUR = re.compile(rf"(?<![\w.]){_OCTET}(?:\.{_OCTET}){{3}}(?!\w|\.\d)", re.ASCII)
_PORT = re.compile(r"(?::[1-9][0-9]{3,4}(?![0-9A-Za-z]|[.:][0-9]))?")
_SIX = re.compile(
    r"(?<!\w)(?:[0-9a-f]{1,4}::?){1,7}[0-9a-f]{1,4}(?![\w]|[:.][0-9a-f])", re.ASCII | re.IGNORECASE
)
_NOT_SIX = re.compile(r"\w\w?:.*|\d+::\d+|\D+")  # a fingerprint, a slice, a scoped name
_NOBODY = re.compile(r"(?:0|127|169\.254|22[4-9]|2[3-5]\d)\..*|.*\.0\.0|8\.8\.[48]\.[48]|1\.1\.1\.1")
_VERSION = re.compile(
    r"(?:version|верси\w+|\bver|build|release|section|пункт\w*|\bп|[=~<>]=)\W{0,4}$|[a-z][/-]$"
)
# These begin with a literal, which `re` finds many times sooner.
_DOTTED, _COLONED = re.compile(r"\.\d{1,3}\.\d{1,3}\.\d"), re.compile(":[0-9a-fA-F]{0,4}:")
_CUE = re.compile(r"(?<![a-z])ip|addr|host|адрес|://")
_SMALL = re.compile(r"\d(?:\.[12]?\d){2}\.\d+")


def _fours(text: str) -> Iterator[re.Match[str]]:
    for dots in _DOTTED.finditer(text):
        match = _FOUR.search(text, max(0, dots.start() - 3), dots.end() + 4)
        if match and match.start() < dots.start():
            yield match


def _find_four(text: str, context: Context) -> Iterator[Hit]:
    for match in _fours(text) if context.cue != "plain" or " " in text else ():
        before = text[max(0, match.start() - 24) : match.start()].lower()
        doubtful = _SMALL.fullmatch(match[0]) or _VERSION.search(before)
        meant = not doubtful or context.cue == "ip" or _CUE.search(before)
        if (meant and not _NOBODY.fullmatch(match[0])) or format_of("ip").recognises(match[0]):
            port = _PORT.match(text, match.end())
            yield Hit(match.start(), (port or match).end(), "ip")


def _find_six(text: str, context: Context) -> Iterator[Hit]:
    for match in _SIX.finditer(text) if _COLONED.search(text) else ():
        try:
            IPv6Address(match[0])
        except ValueError:
            continue
        if not _NOT_SIX.fullmatch(match[0]):
            yield Hit(*match.span(), "ip")


def blanked(text: str, context: Context) -> str:
    """`text` with line ends in place of its addresses, whose digits belong to no number beside them."""
    pieces: list[str] = []
    place = 0
    for start, end, _ in sorted((*_find_four(text, context), *_find_six(text, context))):
        if start >= place:
            pieces += (text[place:start], "\n" * (end - start))
            place = end
    return "".join(pieces) + text[place:]


_HEX = "[0-9a-fA-F]"
DETECTORS = (
    Detector(_find_four, ((r"\d\.\d{1,3}\.\d{1,3}\.\d",),)),
    Detector(_find_six, ((rf"{_HEX}:{_HEX}{{1,4}}:{_HEX}{{1,4}}:{_HEX}{{1,4}}:|{_HEX}::{_HEX}",),)),
)

"""Recognise a divergence that comes from stand-ins having other lengths than the real values."""

from collections.abc import Iterator, Sequence
from os.path import commonprefix
from typing import Any

NOTE = (
    "The code seems to cut or measure a text that held personal data. Stand-ins have other lengths than the "
    "real values, so such code diverges even if it has not changed. Do that inside a tool or retriever, "
    "whose result is served, or use --mode diagnostic."
)
_CONTEXT = 12


def is_cut_or_measured(recorded: Any, actual: Any, texts: Sequence[str]) -> bool:
    """Whether the two differ in where one of `texts` was cut, or `actual` has the length of one."""
    for old, new in _differences(recorded, actual):
        if isinstance(old, str) and isinstance(new, str):
            if _is_cut(old, new, texts) or _is_cut(old[::-1], new[::-1], [text[::-1] for text in texts]):
                return True
        elif type(new) is int and any(new in (len(text), len(text.encode())) for text in texts):
            return True
    return False


def _differences(old: Any, new: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() & new.keys():
            yield from _differences(old[key], new[key])
    elif isinstance(old, list) and isinstance(new, list):
        for pair in zip(old, new, strict=False):
            yield from _differences(*pair)
    elif old != new:
        yield old, new


def _is_cut(old: str, new: str, texts: Sequence[str]) -> bool:
    """Both sides follow a text, and one follows it further."""
    same = len(commonprefix([old, new]))  # noqa: RUF071  (these are not paths)
    further = [side[same - _CONTEXT : same + 1] for side in (old, new) if len(side) > same >= _CONTEXT]
    return any(piece in text for piece in further for text in texts)

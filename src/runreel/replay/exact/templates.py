"""Render a new prompt with the values that filled the old one."""

from collections.abc import Mapping

from runreel.model import RunreelError
from runreel.sdk.prompts import pieces


def find_rendering(template: str, text: str) -> tuple[int, int, dict[str, str]] | None:
    """Where `text` holds a rendering of the template, and each field's value."""
    first, *rest = whole = pieces(template.strip())
    if not any(piece.text.strip() for piece in whole) or (start := text.find(first.text)) < 0:
        return None
    values, at = {}, start + len(first.text)
    for piece in rest:
        end = text.rfind(piece.text, at) if piece is rest[-1] else text.find(piece.text, at)
        if end < 0:
            return None
        values[piece.name], at = text[at:end], end + len(piece.text)
    return start, at, values


def render(template: str, values: Mapping[str, str]) -> str:
    if unknown := [name for name in fields_of(template) if name not in values]:
        known = ", ".join(f"{{{name}}}" for name in values) or "none"
        raise RunreelError(
            f"The new prompt has the field {{{unknown[0]}}}, and the recorded one has {known}."
        )
    return "".join(values.get(piece.name, "") + piece.text for piece in pieces(template.strip()))


def fields_of(template: str) -> list[str]:
    return [piece.name for piece in pieces(template)[1:]]

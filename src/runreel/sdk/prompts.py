"""Prompt templates, and which of them a model call used.

A call is tied to a prompt when its request holds text that the prompt rendered.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import msgspec

from runreel.model import Attributes, PromptVersion
from runreel.model import attributes as names
from runreel.sdk.guard import guard
from runreel.sdk.recording import OpenRun
from runreel.sdk.starting import enclosing
from runreel.wire.values import encode

REMEMBERED = 256
"""Renderings kept per run, and for the process outside any run."""

_FIELD = re.compile(r"\{\{|\}\}|\{([^\W\d]\w*)(?::([^{}\s\"']*))?\}")
_outside: dict[str, PromptVersion] = {}


class Piece(NamedTuple):
    """A field with its format, and the text up to the next one. A template's first piece has no field."""

    name: str
    spec: str
    text: str


def pieces(template: str) -> list[Piece]:
    doubled, found, at = "{{" in template, [["", "", ""]], 0
    for mark in _FIELD.finditer(template):
        found[-1][2] += template[at : mark.start()]
        if mark[1]:
            found.append([mark[1], mark[2] or "", ""])
        else:
            found[-1][2] += mark[0][0] if doubled else mark[0]
        at = mark.end()
    found[-1][2] += template[at:]
    return [Piece(*piece) for piece in found]


class Prompt:
    """A named template with `{field}` placeholders.

    Other braces, such as those of a JSON example, stay as typed. A template that doubles its braces
    is read as `str.format` would read it.
    """

    def __init__(self, name: str, template: str) -> None:
        self._become(PromptVersion.of(name, template))

    @classmethod
    def of(cls, identity: PromptVersion) -> Self:
        """A stored prompt, which keeps its version even where its text was masked."""
        prompt = cls.__new__(cls)
        prompt._become(identity)
        return prompt

    def _become(self, identity: PromptVersion) -> None:
        self.name, self.version = identity.name, identity.version
        self.sha256, self.template = identity.sha256 or "", identity.template or ""
        self._identity, self._pieces = identity, pieces(self.template)
        _remember(_outside, self.template, identity)

    def render(self, **fields: Any) -> str:
        """Fill in the placeholders. Like `str.format`, this raises `KeyError` for a missing field."""
        first, *rest = self._pieces
        filled = (format(fields[piece.name], piece.spec) + piece.text for piece in rest)
        return self.rendered(first.text + "".join(filled))

    def rendered(self, text: str) -> str:
        """Note that `text` came from this template, when another engine rendered it. Returns `text`."""
        with guard:
            step = enclosing()
            _remember(step.run.rendered if step else _outside, text, self._identity)
        return text

    def __str__(self) -> str:
        return self.template

    def __repr__(self) -> str:
        return f"Prompt({self.name!r}, version={self.version!r})"


def _remember(renderings: dict[str, PromptVersion], text: str, prompt: PromptVersion) -> None:
    if text := text.strip():
        renderings.pop(text, None)
        renderings[text] = prompt
        if len(renderings) > REMEMBERED:
            # A template's own text must outlast any number of renderings with users' data.
            oldest = next(
                (key for key, p in list(renderings.items()) if key != (p.template or "").strip()), None
            )
            renderings.pop(oldest or next(iter(renderings)), None)


def candidates(run: OpenRun) -> dict[str, PromptVersion]:
    """What may be in a request that `run` sends now."""
    return {**_outside, **run.rendered}


def tie(attributes: Attributes, renderings: dict[str, PromptVersion]) -> None:
    """Add to a model step's attributes the prompts that its messages hold; of one name, the longest."""
    if not renderings or names.INPUT_MESSAGES not in attributes:
        return
    messages = msgspec.json.decode(attributes[names.INPUT_MESSAGES])
    sent = "\n".join(part.get("content") or "" for message in messages for part in message["parts"])
    by_name = {renderings[text].name: text for text in sorted(renderings, key=len) if text in sent}
    note_prompts(attributes, [renderings[text] for text in sorted(by_name.values(), key=sent.index)])


def note_prompts(attributes: Attributes, used: Sequence[PromptVersion]) -> None:
    if used:
        attributes[names.PROMPTS] = encode([PromptVersion(p.name, p.version, p.sha256) for p in used])
        attributes[names.PROMPT_TEMPLATES] = encode({p.sha256 or "": p.template for p in used})

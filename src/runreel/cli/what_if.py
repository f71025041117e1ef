"""The options of `runreel replay` that change one thing, and the edits that they stand for."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from runreel.model import RunreelError
from runreel.sdk.registry import files
from runreel.wire.values import decode

if TYPE_CHECKING:
    from runreel.replay.exact import Edit

Texts = Annotated[list[str], Parameter(json_list=False)]
_WORDS = {"null": None, "none": None, "true": True, "false": False}


@Parameter(name="*", group="What if (exact mode)")
@dataclass(kw_only=True)
class WhatIf:
    set: Texts = field(default_factory=list)
    """NAME=VALUE: a parameter, such as temperature=0. The value null removes it."""
    prompt: Texts = field(default_factory=list)
    """[NAME=]FILE: another prompt template, or other system text."""
    replace: Annotated[list[tuple[str, str]], Parameter(json_list=False)] = field(default_factory=list)
    """OLD NEW: other words, wherever the requests have them."""
    drop_document: Texts = field(default_factory=list)
    """ID: leave a document out."""
    add_document: Texts = field(default_factory=list)
    """ID of a candidate that was left out, or [ID=]FILE."""
    tool_result: Texts = field(default_factory=list)
    """NAME=VALUE or NAME=@FILE: another result of a tool. NAME#2 means its second call alone."""

    def edits(self) -> list["Edit"]:
        """Documents change first, so that a new prompt is filled with them."""
        from runreel.replay import exact

        return [
            *(exact.AddDocument(*_document(text)) for text in self.add_document),
            *map(exact.DropDocument, self.drop_document),
            *(exact.SetToolResult(*_result(text)) for text in self.tool_result),
            *(exact.SetPrompt(*_prompt(text)) for text in self.prompt),
            *(exact.ReplaceText(old, new) for old, new in self.replace),
            *(exact.SetParameter(*_parameter(text)) for text in self.set),
        ]


def _pair(option: str, text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise RunreelError(f"{option} takes NAME=VALUE, and was given {text!r}.")
    return name.strip(), value


def _parameter(text: str) -> tuple[str, Any]:
    name, value = _pair("--set", text)
    if (word := value.strip().lower()) in _WORDS and not (
        word == "none" and name.endswith(("choice", "effort"))
    ):
        return name, _WORDS[word]
    parsed = decode("0" + word if word.startswith(".") else value)
    return name, value if parsed is None else parsed


def _result(text: str) -> tuple[str, str]:
    name, value = _pair("--tool-result", text)
    return name, _read(value[1:]).strip() if value.startswith("@") else value


def _named_file(text: str) -> tuple[str | None, str]:
    name, equals, path = text.partition("=")
    return (name, path) if equals and not Path(text).is_file() else (None, text)


def _prompt(text: str) -> tuple[str, str | None]:
    name, path = _named_file(text)
    return _read(path), name


def _document(text: str) -> tuple[str, str | None]:
    name, path = _named_file(text)
    return (name or Path(path).stem, _read(path)) if name or Path(path).is_file() else (text, None)


def _read(path: str) -> str:
    return files.read(Path(path).expanduser())

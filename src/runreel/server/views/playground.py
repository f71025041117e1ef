"""The parts of one recorded call that a person may edit, and the edits that a sent form amounts to."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from runreel.client import display
from runreel.model import Chunk, ModelCall, Run, RunreelError
from runreel.replay import exact
from runreel.replay.conditions import document_name
from runreel.replay.passages import passages
from runreel.wire.writing import neutral_parameters


class Playground:
    def __init__(self, run: Run, call: ModelCall) -> None:
        self.call = call
        sent = "\n".join(display.part(part) for message in call.messages for part in message.parts)
        earlier = {step.span_id for step in run.steps if step.start_ns <= call.start_ns}
        found = [chunk for r in run.retrievals if r.span_id in earlier for chunk in r.chunks if chunk.text]
        self.documents: list[Chunk] = list({document_name(chunk): chunk for chunk in found}.values())
        given = [passage.chunk for passage in passages(sent, self.documents)]
        self.prompts = {f"prompt:{p.name}": p.template for p in call.prompts if p.template}
        system = next((m.text for m in call.messages if m.role == "system"), "")
        self.fields: dict[str, str] = {
            "model": call.requested_model or call.resolved_model or "",
            "parameters": display.data(neutral_parameters(call.parameters)),
            **(self.prompts or {"instructions": system}),
            "question": run.question if run.question and run.question in sent else "",
            **{f"text:{document_name(chunk)}": chunk.text or "" for chunk in self.documents},
            **{f"give:{document_name(chunk)}": "on" for chunk in given},
            **{f"result:{name}": text for name, text in _results(call)},
            "new": "",
        }
        """As recorded, by the names that the form has for them."""

    def model(self, form: Mapping[str, str]) -> str | None:
        chosen = form.get("model", "").strip()
        return chosen if chosen not in ("", self.fields["model"]) else None

    def edits(self, form: Mapping[str, str]) -> Iterator[exact.Edit]:
        """Texts are replaced first and documents dropped last, so that each edit finds what it looks for."""
        typed = {name: form.get(name, old).replace("\r\n", "\n") for name, old in self.fields.items()}
        changed = {
            name: text
            for name, text in typed.items()
            if text.strip() != self.fields[name].replace("\r\n", "\n").strip()
        }
        for name, text in changed.items():
            kind, _, subject = name.partition(":")
            if kind == "parameters":
                yield from self._parameters(text)
            elif kind == "prompt":
                yield exact.SetPrompt(text, subject)
            elif kind == "result":
                yield exact.SetToolResult(subject, _json_or_text(text))
            elif kind == "instructions" and not self.fields[name]:
                yield exact.SetPrompt(text)
            elif kind in ("instructions", "question") or (
                f"give:{subject}" in self.fields and f"give:{subject}" in form
            ):
                yield exact.ReplaceText(self.fields[name], text)
        names = [document_name(chunk) for chunk in self.documents]
        for name in names:
            if f"give:{name}" in form and f"give:{name}" not in self.fields:
                yield exact.AddDocument(name, typed[f"text:{name}"])
        if "new" in changed:
            yield exact.AddDocument("added", changed["new"])
        yield from (
            exact.DropDocument(n) for n in names if f"give:{n}" in self.fields and f"give:{n}" not in form
        )

    def _parameters(self, text: str) -> Iterator[exact.Edit]:
        try:
            new = msgspec.json.decode(text.strip() or "{}", type=dict[str, Any])
        except msgspec.DecodeError as error:
            raise RunreelError(f"The parameters must be a JSON object: {error}") from None
        old = neutral_parameters(self.call.parameters)
        yield from (
            exact.SetParameter(name, new.get(name)) for name in old | new if old.get(name) != new.get(name)
        )


def _results(call: ModelCall) -> Iterator[tuple[str, str]]:
    """Each tool result in the request, as `name#2` for a tool's second."""
    parts = [part for message in call.messages for part in message.parts]
    called, seen = {part.id: part.name for part in parts if part.type == "tool_call"}, Counter[str]()
    for part in parts:
        if part.type == "tool_call_response" and (name := part.name or called.get(part.id)):
            seen[name] += 1
            yield f"{name}#{seen[name]}", display.data(part.response)


def _json_or_text(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError:
        return text

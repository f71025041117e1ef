"""What-if edits. Each changes the requests, and the copy of the run that says what the model was given.

An edit that finds nothing to change is an error, since its replay would look like an answer to the question.
"""

import json
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from runreel.model import Chunk, PromptVersion, Retrieval, Run, RunreelError
from runreel.replay.conditions import document_name
from runreel.replay.difference import as_text
from runreel.replay.exact import documents, templates
from runreel.replay.exact.saved import Saved
from runreel.replay.passages import passages
from runreel.replay.phrases import brief, some
from runreel.wire import parts
from runreel.wire.writing import WRITERS, set_parameter
from runreel.wire.writing.editing import map_conversation, map_texts, set_instructions, set_tool_results


class SetParameter(Struct, tag="parameter"):
    """`name` may be in any provider's spelling. None removes the parameter."""

    name: str
    value: Any

    def __str__(self) -> str:
        return f"{self.name} not set" if self.value is None else f"{self.name} = {as_text(self.value)}"

    def apply(self, requests: list[Saved], run: Run) -> None:
        if self.name == "model":
            raise RunreelError("Choose another model with --model.")
        bodies = [
            set_parameter(r.format_name, r.target.model, r.body, self.name, self.value) for r in requests
        ]
        if self.value is None and bodies == [saved.body for saved in requests]:
            raise RunreelError(f"No request sets the parameter {self.name}, so it cannot be removed.")
        for saved, body in zip(requests, bodies, strict=True):
            saved.body = body


class ReplaceText(Struct, tag="text"):
    old: str
    new: str

    def __str__(self) -> str:
        return f"{as_text(brief(self.old))} replaced by {as_text(brief(self.new))}"

    def apply(self, requests: list[Saved], run: Run) -> None:
        # Inside a tool's JSON, the words may stand with escapes.
        forms = {
            json.dumps(self.old, ensure_ascii=a)[1:-1]: json.dumps(self.new)[1:-1] for a in (True, False)
        }
        forms[self.old] = self.new

        def change(text: str) -> str:
            return re.sub("|".join(map(re.escape, forms)), lambda found: forms[found[0]], text)

        if not self.old or not _change_texts(requests, change):
            raise RunreelError(f"No request holds the text {as_text(self.old)}. `runreel show` prints them.")
        run.question = run.question and change(run.question)
        run.input = map_texts(run.input, change)
        for chunk in _chunks(run):
            chunk.text = chunk.text and change(chunk.text)
        for call in run.tool_calls:
            call.result = map_texts(call.result, change)


class SetPrompt(Struct, tag="prompt"):
    """A new template for a `runreel.Prompt`, or new system text. The documents stay."""

    text: str
    name: str | None = None

    def __str__(self) -> str:
        return f"a new prompt{f' {self.name}' if self.name else ''}"

    def apply(self, requests: list[Saved], run: Run) -> None:
        used = {prompt.name: prompt for saved in requests for prompt in saved.prompts if prompt.template}
        if self.name not in used and (self.name or len(used) > 1):
            raise RunreelError(
                f"Name one of the run's prompts, as NAME=FILE. It has {', '.join(used) or 'none'}."
            )
        if not (used and self._render(requests, used[self.name or next(iter(used))])):
            if self.name:
                raise RunreelError(
                    f"No request holds prompt {self.name} as its template reads. Use --replace."
                )
            self._instruct(requests, run)

    def _render(self, requests: list[Saved], prompt: PromptVersion) -> bool:
        def change(text: str) -> str:
            if (found := templates.find_rendering(prompt.template or "", text)) is None:
                return text
            start, end, values = found
            rendered.append(values)
            return text[:start] + templates.render(self.text, values) + text[end:]

        rendered: list[dict[str, str]] = []
        _change_texts(requests, change)
        new = PromptVersion.of(prompt.name, self.text)
        unused = [
            name for name in (rendered[0] if rendered else ()) if name not in templates.fields_of(self.text)
        ]
        for saved in requests if rendered else ():
            saved.prompts = [new if old.name == prompt.name else old for old in saved.prompts]
            saved.notes += [
                f"The new prompt has no {{{name}}}, so that text was not sent." for name in unused
            ]
        return bool(rendered)

    def _instruct(self, requests: list[Saved], run: Run) -> None:
        """Only the requests with the last one's instructions change: a rewriter or a guard has its own."""
        if requests[-1].format_name not in WRITERS:
            raise RunreelError(f"A {requests[-1].format_name} request has no system text. Use --replace.")
        instructions = [_instructions(saved) for saved in requests]
        for saved, old in zip(requests, instructions, strict=True):
            if old == instructions[-1]:
                found = passages(old, _chunks(run))
                kept = old[found[0].start : found[-1].end] if found else ""
                placed = "{documents}" in self.text
                text = self.text.replace("{documents}", kept) if placed else f"{self.text.strip()}\n\n{kept}"
                set_instructions(saved.format_name, saved.body, text.strip())
                saved.prompts = []


class DropDocument(Struct, tag="drop_document"):
    id: str
    """A document's id for all its chunks, or `id#chunk` for one."""

    def __str__(self) -> str:
        return f"without document {self.id}"

    def apply(self, requests: list[Saved], run: Run) -> None:
        chunks = _chunks(run)
        chosen = [chunk for chunk in chunks if self.id in (chunk.id, chunk.chunk_id, document_name(chunk))]
        others = [chunk for chunk in chunks if chunk not in chosen]
        present = documents.held([saved.body for saved in requests], chosen + others)
        if not (held := [chunk for chunk in present if chunk in chosen]):
            ids = dict.fromkeys(chunk.id for chunk in present)
            raise RunreelError(f"No request holds a document {self.id}. They hold {_listed(ids)}.")
        for chunk in held:
            for saved in requests:
                map_conversation(saved.body, partial(documents.dropped, chunk=chunk, others=others))
        for retrieval in run.retrievals:
            retrieval.chunks = [chunk for chunk in retrieval.chunks if chunk not in chosen]


class AddDocument(Struct, tag="add_document"):
    id: str
    text: str | None = None
    """None for a candidate that retrieval found and left out."""

    def __str__(self) -> str:
        return f"with document {self.id}"

    def apply(self, requests: list[Saved], run: Run) -> None:
        chunks = _chunks(run)
        present = documents.held([saved.body for saved in requests], chunks)
        new = Chunk(id=self.id, text=(self.text or self._candidate(run, present)).strip())
        changed = False
        for saved in requests:
            held = documents.held(saved.body, present)
            if last := max(held, key=lambda chunk: chunk.position or 0, default=None):
                map_conversation(saved.body, partial(documents.added, new=new, last=last, others=present))
                changed = True
        for saved in () if changed else requests:
            text = f"{_instructions(saved)}\n\n[{new.id}] {new.text}"
            set_instructions(saved.format_name, saved.body, text.strip())
            saved.notes.append(f"The requests held no document, so {new.id} follows the instructions.")
        for retrieval in run.retrievals:
            retrieval.chunks = [chunk for chunk in retrieval.chunks if chunk.text != new.text]
        run.retrievals = run.retrievals or [Retrieval(span_id="", name="added documents")]
        run.retrievals[0].chunks.append(new)

    def _candidate(self, run: Run, present: list[Chunk]) -> str:
        found = (chunk for retrieval in run.retrievals for chunk in retrieval.chunks if chunk not in present)
        left_out = {name: c.text for c in found if c.text for name in (document_name(c), c.id)}
        if self.id not in left_out:
            raise RunreelError(
                f"The run left out no document {self.id}. It left out {_listed(left_out)}."
                f"\n  To add your own, name its file: --add-document {self.id}=FILE"
            )
        return left_out[self.id]


class SetToolResult(Struct, tag="tool_result"):
    name: str
    """A tool's name for all its results, or `name#2` for its second."""
    result: Any

    def __str__(self) -> str:
        return f"another result of {self.name}"

    def apply(self, requests: list[Saved], run: Run) -> None:
        name, _, nth = self.name.partition("#")
        results = [_answered_tools(saved) for saved in requests]
        changed = False
        for saved, tools in zip(requests, results, strict=True):
            places = _picked([place for place, tool in enumerate(tools) if tool == name], nth)
            set_tool_results(saved.body, places.__contains__, self.result)
            changed |= bool(places)
        if not changed:
            known = ", ".join(dict.fromkeys(tool or "?" for tools in results for tool in tools))
            raise RunreelError(
                f"No request holds a result of {self.name}. They hold results of {known or 'no tool'}."
            )
        for n in _picked([n for n, call in enumerate(run.tool_calls) if call.name == name], nth):
            run.tool_calls[n] = replace(run.tool_calls[n], result=self.result, raw_result=None, error=None)


Edit = SetParameter | ReplaceText | SetPrompt | DropDocument | AddDocument | SetToolResult


def _listed(names: Iterable[str]) -> str:
    return some(list(names), 20) or "none"


def _picked(places: list[int], nth: str) -> list[int]:
    return [place for number, place in enumerate(places, 1) if nth in ("", str(number))]


def _answered_tools(saved: Saved) -> list[str | None]:
    called: dict[str | None, str | None] = {}
    tools = []
    for part in (part for message in saved.read().messages for part in message.parts):
        if part.type == "tool_call":
            called[part.id] = part.name
        elif part.type == "tool_call_response":
            tools.append(part.name or called.get(part.id))
    return tools


def _change_texts(requests: list[Saved], change: Callable[[str], str]) -> bool:
    before = [dict(saved.body) for saved in requests]
    for saved in requests:
        map_conversation(saved.body, partial(map_texts, change=change))
    return before != [saved.body for saved in requests]


def _chunks(run: Run) -> list[Chunk]:
    return [chunk for retrieval in run.retrievals for chunk in retrieval.chunks if chunk.returned]


def _instructions(saved: Saved) -> str:
    return parts.instructions(saved.read().messages)

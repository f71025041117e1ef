"""How two runs differ in what they were set up with and what they did: the facts of a bundle's manifest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal

from msgspec import Struct

from runreel.conventions.attempts import is_generation, was_served
from runreel.model import Chunk, ModelCall, Part, Run
from runreel.replay.difference import Change, as_text, canonical, changes
from runreel.replay.meaning import Reader
from runreel.replay.order import in_order_of, lined_up, timed_tools
from runreel.replay.passages import outside
from runreel.replay.phrases import some
from runreel.wire import parts
from runreel.wire.values import encode, mapping
from runreel.wire.writing import neutral_parameters
from runreel.wire.writing.conversation import json_schema
from runreel.wire.writing.parameters import neutral_name

Condition = Literal[
    "model", "resolved_model", "parameter", "prompt", "tools", "tool_schema", "documents", "tool_order"
]
_LONGEST_VALUE = 120

_Side = tuple[Run, list[ModelCall]]
"""A run, and its requests to models in an order that suits the other side's."""


class Shift(Struct, kw_only=True):
    """One condition that differs."""

    what: Condition
    name: str | None = None
    before: Any = None
    after: Any = None
    text: str
    """The difference as a sentence."""
    changes: list[Change] = []
    intended: bool = False
    """The user asked for it, so it does not make a replay diverge."""


def generations(run: Run) -> list[ModelCall]:
    return [call for call in run.model_calls if is_generation(call)]


def asked_tools(call: ModelCall) -> list[Part]:
    return [part for message in call.output[:1] for part in message.parts if part.type == "tool_call"]


def ending(call: ModelCall) -> str:
    """Whether the reply was whole, which its claims do not show."""
    return {"length": "cut short", "content_filter": "filtered"}.get(call.finish_reason or "", "whole")


def shifts(before: Run, after: Run, reader: Reader, *, stopped: bool = False) -> list[Shift]:
    """What was never recorded on one side is not compared. `stopped` says that `after` did not finish."""
    a = generations(before)
    b = in_order_of(a, generations(after), lambda call: encode(call.messages[:1]))
    found = (
        [*_models(a, b), *_parameters(a, b), *_prompts((before, a), (after, b), reader), *_tools(a, b)]
        if a and b
        else []
    )
    if not stopped or b:
        found += _documents(_given_documents(before, a), _given_documents(after, b))
    return found if stopped else [*found, *_tool_order((before, a), (after, b), reader)]


def _values(
    a: Sequence[ModelCall], b: Sequence[ModelCall], read: Callable[[ModelCall], Any]
) -> tuple[list[Any], list[Any]] | None:
    """Each side's distinct values, unless they differ only by calls that one side did not make."""
    old, new = ({canonical(value): value for value in map(read, calls)} for calls in (a, b))
    first, second = list(old.values()), list(new.values())
    fewer, more = (old, new) if len(a) <= len(b) else (new, old)
    if first == second or (len(a) != len(b) and fewer.keys() <= more.keys()):
        return None
    return first, second


def _shift(what: Condition, name: str | None, subject: str, values: tuple[list[Any], list[Any]]) -> Shift:
    before, after = (side[0] if len(side) == 1 else side for side in values)
    was, now = (some([*map(_value, side)]) for side in values)
    if max(len(was), len(now)) > _LONGEST_VALUE:
        text, marked = f"{subject} changed.", changes(before, after)
    else:
        text, marked = f"{subject} was {was}, and is now {now}.", []
    return Shift(what=what, name=name, before=before, after=after, text=text, changes=marked)


def _value(value: Any) -> str:
    return "not set" if value is None else value if isinstance(value, str) else as_text(value)


def _models(a: list[ModelCall], b: list[ModelCall]) -> Iterator[Shift]:
    fields: dict[Condition, tuple[str, Callable[[ModelCall], str | None]]] = {
        "model": ("The requested model", lambda call: call.requested_model),
        "resolved_model": ("The model that answered", lambda call: call.resolved_model),
    }
    for what, (subject, read) in fields.items():
        old, new = [*filter(read, a)], [*filter(read, b)]
        if old and new and (values := _values(old, new, read)):
            yield _shift(what, None, subject, values)


def _parameters(a: list[ModelCall], b: list[ModelCall]) -> Iterator[Shift]:
    neutral = {id(call): neutral_parameters(call.parameters) for call in a + b}
    spelled = {neutral_name(name): name for call in a + b for name in call.parameters}
    for name in {name: None for parameters in neutral.values() for name in parameters}:
        if values := _values(a, b, lambda call, name=name: neutral[id(call)].get(name)):  # type: ignore[misc]
            yield _shift(
                "parameter", spelled.get(name, name), f"The parameter {spelled.get(name, name)}", values
            )


def _prompts(first: _Side, second: _Side, reader: Reader) -> Iterator[Shift]:
    before, after = first[0], second[0]
    shared = {prompt.name for prompt in before.prompts} & {prompt.name for prompt in after.prompts}
    for name in sorted(shared):
        old, new = ([prompt for prompt in run.prompts if prompt.name == name] for run in (before, after))
        versions = [prompt.version for prompt in old], [prompt.version for prompt in new]
        if set(versions[0]) != set(versions[1]):
            shift = _shift("prompt", name, f"The version of prompt {name}", versions)
            if old[-1].template and new[-1].template:
                shift.changes = changes(reader.steady(old[-1].template), reader.steady(new[-1].template))
            yield shift
    if not shared:
        a, b = ([call for call in calls if call.messages] for _, calls in (first, second))
        texts = _instructions(before, a, reader) | _instructions(after, b, reader)
        if a and b and (values := _values(a, b, lambda call: texts[id(call)])):
            marked = changes(*("\n".join(side) for side in values))
            yield Shift(what="prompt", text="The instructions changed.", changes=marked)


def _instructions(run: Run, calls: list[ModelCall], reader: Reader) -> dict[int, str]:
    """Each call's system text, without the documents that it was the first to carry."""
    own: dict[str | None, list[Chunk]] = {}
    for retrieval in run.retrievals:
        own.setdefault(retrieval.model_span_id, []).extend(c for c in retrieval.chunks if c.returned)
    plain: dict[str, str] = {}
    found = {}
    for call in calls:
        text = parts.instructions(call.messages)
        if text not in plain:
            plain[text] = reader.steady(outside(text, own.get(call.span_id) or run.documents))
        found[id(call)] = plain[text]
    return found


def _tools(a: list[ModelCall], b: list[ModelCall]) -> Iterator[Shift]:
    old, new = ({tool.name: tool for call in calls for tool in call.tools} for calls in (a, b))
    if old.keys() != new.keys():
        text = f"The tools on offer changed: {_membership(old, new)}."
        yield Shift(what="tools", before=list(old), after=list(new), text=text)
    for name in (name for name in old if name in new):
        was, now = (
            {"description": tool.description or "", "parameters": _schema(tool.parameters)}
            for tool in (old[name], new[name])
        )
        if marked := changes(was, now):
            text = f"The schema of tool {name} changed."
            yield Shift(what="tool_schema", name=name, before=was, after=now, text=text, changes=marked)


def _schema(parameters: Any) -> Any:
    """A tool without arguments is declared in several ways."""
    schema = mapping(parameters)
    return json_schema(schema) if schema.get("properties") or schema.keys() - {"type", "properties"} else {}


def _membership(old: Iterable[str], new: Iterable[str]) -> str:
    before, after = dict.fromkeys(old), dict.fromkeys(new)
    sides = {"without": [n for n in before if n not in after], "with": [n for n in after if n not in before]}
    return "now " + ", and ".join(f"{word} {some(names)}" for word, names in sides.items() if names)


def _given_documents(run: Run, calls: list[ModelCall]) -> dict[str, Chunk]:
    """Those that reached a model, by name and in its order; all that were returned if none was seen to."""
    places = {call.span_id: n for n, call in enumerate(calls)}
    read_by = {
        document_name(chunk): places.get(found.model_span_id or "", 0)
        for found in reversed(run.retrievals)
        for chunk in found.chunks
        if chunk.position
    }
    chunks = [chunk for chunk in run.documents if chunk.position]
    chunks.sort(key=lambda chunk: (read_by.get(document_name(chunk), 0), chunk.position))
    traced = chunks or any(chunk.excluded for chunk in run.documents)
    return {document_name(chunk): chunk for chunk in (chunks if traced else run.documents)}


def document_name(chunk: Chunk) -> str:
    return chunk.id if chunk.chunk_id in (None, chunk.id) else f"{chunk.id}#{chunk.chunk_id}"


def is_rewritten(old: Chunk, new: Chunk) -> bool:
    """Checksums see past another masking key, but not past a text that was served with its stand-ins."""
    same_text = old.text is not None and old.text == new.text
    return not same_text and bool(old.sha256) and new.sha256 not in (None, old.sha256)


def _documents(old: dict[str, Chunk], new: dict[str, Chunk]) -> Iterator[Shift]:
    if list(old) != list(new):
        how = f"changed: {_membership(old, new)}" if old.keys() != new.keys() else "came in another order"
        yield Shift(what="documents", before=list(old), after=list(new), text=f"The documents {how}.")
    for name, chunk in old.items():
        if (other := new.get(name)) and is_rewritten(chunk, other):
            text = f"The text of document {name} changed."
            yield Shift(what="documents", name=name, text=text, changes=changes(chunk.text, other.text))


def _tool_order(before: _Side, after: _Side, reader: Reader) -> Iterator[Shift]:
    """First what the models asked for, and if that agrees, what ran."""
    sides = before[1], after[1]
    asked = [[(p.name or "", p.arguments) for call in calls for p in asked_tools(call)] for calls in sides]
    tools = lined_up(
        [*timed_tools(before[0])],
        [*timed_tools(after[0])],
        lambda tool: (tool.name, canonical(tool.arguments)),
        lambda tool: tool.name,
    )
    ran = [[(tool.name, tool.arguments) for tool in side] for side in tools]
    replies_kept = all(call.output for calls in sides for call in calls if was_served(call))
    for subject, (old, new) in {
        "The model asked for": asked if replies_kept else [[], []],
        "The run called": ran,
    }.items():
        same = (
            x[0] == y[0] and not reader.compare(x[1] or {}, y[1] or {}, "$")
            for x, y in zip(old, new, strict=False)
        )
        first = next((n for n, alike in enumerate(same) if not alike), min(len(old), len(new)))
        if first < max(len(old), len(new)):
            was, now = ([written_call(*call) for call in side] for side in (old, new))
            said = [some(side[first:]) or ("no further tool" if first else "no tool") for side in (was, now)]
            text = f"{subject} {said[1]} in place of {said[0]}."
            yield Shift(what="tool_order", before=was, after=now, text=text)
            return


def written_call(name: str, arguments: Any) -> str:
    """A call as a person would write it."""
    if isinstance(arguments, dict):
        listed = ", ".join(f"{key}={as_text(value)}" for key, value in arguments.items())
    else:
        listed = "" if arguments is None else as_text(arguments)
    return f"{name}({listed[:200]}{'…' if len(listed) > 200 else ''})"

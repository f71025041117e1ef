"""Take a document out of a request, or put one in, the way that the application laid out the others.

A document is an entry in a text, or an item in a list: of content blocks, or of JSON that a tool returned.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any

from runreel.conventions.values import strings
from runreel.model import Chunk
from runreel.replay.passages import Passage, passages
from runreel.wire.values import decode, encode
from runreel.wire.writing.editing import LABELS, map_texts

_SEPARATOR = re.compile(r"\W{0,40}")
_TURN = {"role", "tool_use_id", "call_id", "functionResponse", "function_response"}


def held(value: Any, chunks: Sequence[Chunk]) -> list[Chunk]:
    """Those of `chunks` that `value` holds. A short one is not found inside a longer one."""
    texts = (text for whole in strings(value) for text in strings(_data(whole)))
    found = {passage.chunk.text for text in texts for passage in passages(text, chunks)}
    return [chunk for chunk in chunks if chunk.text in found]


def dropped(value: Any, chunk: Chunk, others: Sequence[Chunk]) -> Any:
    def from_text(text: str) -> str:
        for found in reversed(_own(text, chunk, others)):
            entries = passages(text, others)
            following = next((entry.start for entry in entries if entry.start >= found.end), None)
            preceding = next((entry.end for entry in reversed(entries) if entry.end <= found.start), None)
            if following is not None and _SEPARATOR.fullmatch(text, found.end, following):
                text = text[: found.start] + text[following:]
            elif preceding is not None and _SEPARATOR.fullmatch(text, preceding, found.start):
                text = text[:preceding] + text[found.end :]
            else:
                text = text[: found.start].rstrip() + text[found.end :]
        return text or "(none)"

    return _edited(value, chunk, others, from_text, lambda item: [])


def added(value: Any, new: Chunk, last: Chunk, others: Sequence[Chunk]) -> Any:
    """With `new` after `last`, and labelled like it."""

    def like(text: str, found: Passage) -> str:
        label, closing = text[found.start : found.text_start], text[found.text_end : found.end]
        return relabelled(label) + (new.text or "") + relabelled(closing)

    def relabelled(label: str) -> str:
        names = [n for n in (last.chunk_id, last.id, *last.metadata.values()) if isinstance(n, str) and n]
        if any(name in label for name in names):
            return re.sub("|".join(map(re.escape, names)), lambda _: new.id, label)
        return re.sub(r"\d{1,6}", lambda number: str(int(number[0]) + 1), label, count=1)

    def to_text(text: str) -> str:
        found, entries = _own(text, last, others)[-1], passages(text, others)
        gap = text[entries[-2].end : entries[-1].start] if len(entries) > 1 else "\n"
        return (
            text[: found.end]
            + (gap if _SEPARATOR.fullmatch(gap) else "\n")
            + like(text, found)
            + text[found.end :]
        )

    def copied(text: str) -> str:
        own = _own(text, last, others)
        return like(text, own[0]) if own else new.id if text in (last.id, last.chunk_id) else text

    def to_list(item: Any) -> list[Any]:
        own_id = {"id": new.id} if isinstance(item, dict) and str(item.get("id")) == last.id else None
        return [item, map_texts(item, copied) | own_id if own_id else map_texts(item, copied)]

    return _edited(value, last, others, to_text, to_list)


def _edited(
    value: Any,
    chunk: Chunk,
    others: Sequence[Chunk],
    in_text: Callable[[str], str],
    in_list: Callable[[Any], list[Any]],
) -> Any:
    def is_entry(item: Any) -> bool:
        fields = list(item.values()) if isinstance(item, dict) and not _TURN & item.keys() else [item]
        texts = [field.strip() for field in fields if isinstance(field, str) and _data(field) is field]
        return any(found.end - found.start == len(t) for t in texts for found in _own(t, chunk, others))

    def visit(item: Any, in_json: bool) -> Any:
        if not (held(item, [chunk]) and chunk in held(item, [chunk, *others])):  # the first test is quick
            return item
        if isinstance(item, dict):
            return {key: field if key in LABELS else visit(field, in_json) for key, field in item.items()}
        if isinstance(item, list):
            may_shrink = in_json or len(item) > 1  # a message must keep some content
            return [
                result
                for entry in item
                for result in (in_list(entry) if may_shrink and is_entry(entry) else [visit(entry, in_json)])
            ]
        return in_text(item) if _data(item) is item else encode(visit(_data(item), True))

    return visit(value, False)


def _own(text: str, chunk: Chunk, others: Sequence[Chunk]) -> list[Passage]:
    return [found for found in passages(text, [chunk, *others]) if found.chunk is chunk]


def _data(text: str) -> Any:
    parsed = decode(text) if text.lstrip()[:1] in ("[", "{") else None
    return text if parsed is None else parsed

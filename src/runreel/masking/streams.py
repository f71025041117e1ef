"""Put a streamed text back together where it has something to mask, since no piece shows a split value.

The first piece takes the whole text and the others are left empty, so the stream still reads the same.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from runreel.masking import escapes
from runreel.masking.escapes import IN_JSON, Edit, Unescaped
from runreel.model import Event, LogRecord

IsPersonal = Callable[[str], bool]

TRIGGER = _DELTA = '"delta"'
_MEMBER = re.compile(
    r'"(index|delta|content|text|thinking|reasoning_content|arguments|partial_json)"\s*+:\s*+'
    r'(?:"((?:[^"\\]|\\.)*+)"|(\d++))?'
)
_STREAM_EVENT = re.compile(r"chunk|delta|new_token|stream", re.IGNORECASE)
_PIECE_NAMES = ("token", "delta", "chunk", "text", "content")
_BODY = "runreel.body.text"
_LIST_NAMES = ("tokens", "deltas", "chunks")
_LONGEST_PIECE = 64
"""A list of longer texts holds a retriever's chunks, not a stream's."""


def joined_value(name: str, value: Any, is_personal: IsPersonal) -> Any:
    """`value`, which may be a provider's stream as text, or a list of its pieces."""
    if isinstance(value, str):
        return _joined_deltas([value], is_personal)[0] if _DELTA in value else value
    if not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
        return value
    listed = name.endswith(_LIST_NAMES) and all(len(item) <= _LONGEST_PIECE for item in value)
    if listed and _is_split(value, is_personal):
        return ["".join(value), *[""] * (len(value) - 1)]
    return _joined_deltas(value, is_personal)


def joined_events(events: list[Event], is_personal: IsPersonal) -> list[Event]:
    """`events`, of which some may each carry one piece of a stream."""
    streams: dict[str, list[int]] = defaultdict(list)
    for place, event in enumerate(events):
        if _STREAM_EVENT.search(event.name):
            for name, value in event.attributes.items():
                if isinstance(value, str):
                    streams[name].append(place)
    events = list(events)
    for name, places in streams.items():
        pieces, new_name = [events[place].attributes[name] for place in places], name
        if any(_DELTA in piece for piece in pieces):
            pieces = _joined_deltas(pieces, is_personal)
        elif name.endswith(_PIECE_NAMES) and _is_split(pieces, is_personal):
            pieces = ["".join(pieces), *[""] * (len(pieces) - 1)]
            if name.endswith("token"):  # a long text under that name would pass for a credential
                new_name = name.removesuffix("token") + "text"
        else:
            continue
        for place, piece in zip(places, pieces, strict=True):
            others = {key: value for key, value in events[place].attributes.items() if key != name}
            events[place] = replace(events[place], attributes={**others, new_name: piece})
    return events


def joined_logs(records: list[LogRecord], is_personal: IsPersonal) -> list[LogRecord]:
    """`records`, of which some of one span may each carry one piece of a stream."""
    by_span = defaultdict(list)
    for place, record in enumerate(records):
        name = record.name or str(record.attributes.get("event.name", ""))
        if _STREAM_EVENT.search(name):
            event = Event(name, record.time_ns, {**record.attributes, _BODY: record.body})
            by_span[record.trace_id, record.span_id].append((place, event))
    records = list(records)
    for members in by_span.values():
        members.sort(key=lambda member: member[1].time_ns)
        joined = joined_events([event for _, event in members], is_personal)
        for (place, _), event in zip(members, joined, strict=True):
            body = event.attributes.pop(_BODY)
            records[place] = replace(records[place], body=body, attributes=event.attributes)
    return records


def _is_split(pieces: list[str], is_personal: IsPersonal) -> bool:
    return sum(map(bool, pieces)) > 1 and is_personal("".join(pieces))


def _joined_deltas(texts: list[str], is_personal: IsPersonal) -> list[str]:
    """Join the JSON strings that follow `"delta"`, apart for each field and each choice or block."""
    streams: dict[tuple[str, str], list[tuple[int, re.Match[str]]]] = defaultdict(list)
    for place, text in enumerate(texts):
        index, in_delta = "", False
        for member in _MEMBER.finditer(text) if _DELTA in text else ():
            name, spelled, number = member.groups()
            index = number or index
            in_delta = in_delta or name == "delta"
            if in_delta and spelled:
                streams[name, index].append((place, member))
                in_delta = False
    edits = defaultdict(list)
    for members in streams.values():
        whole = "".join(member[2] for _, member in members)
        if len(members) > 1 and is_personal(Unescaped(whole, IN_JSON).text):
            for place, member in members:
                edits[place].append(Edit(*member.span(2), whole))
                whole = ""
    return [escapes.apply(text, sorted(edits[at])) for at, text in enumerate(texts)] if edits else texts

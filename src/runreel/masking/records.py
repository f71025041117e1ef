"""Mask each part of a span or a log record, and list in it what was replaced."""

from collections.abc import Iterable
from contextlib import suppress
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from runreel.masking.known import encodable
from runreel.masking.streams import joined_events, joined_value
from runreel.masking.sweep import Sweep
from runreel.model import Attributes, Event, LogRecord, Masked, Span, attributes

T = TypeVar("T")

_LISTED = msgspec.json.Decoder(list[Masked])


class _Listing:
    def __init__(self, sweep: Sweep) -> None:
        self._sweep = sweep
        self.entries: dict[Masked, None] = {}
        sweep.replaced.clear()

    def part(self, data: T, where: str) -> T:
        masked: T = self._sweep.value(data)
        if self._sweep.replaced:
            self._note(where)
        return masked

    def attributes(self, values: Attributes, prefix: str = "") -> Attributes:
        sweep, changes = self._sweep, {}
        for name, item in sweep.doubtful(values):
            new_name, new_item = sweep.member(values, name, joined_value(name, item, sweep.is_personal))
            if sweep.replaced or new_item is not item:
                changes[name] = new_name, new_item
                self._note(encodable(prefix + new_name))
        return dict(changes.get(pair[0], pair) for pair in values.items()) if changes else values

    def _note(self, where: str) -> None:
        for kind, stand_in in self._sweep.replaced:
            self.entries[Masked(kind, stand_in, where)] = None
        self._sweep.replaced.clear()

    def added_to(self, values: Attributes) -> Attributes:
        listed = list(self.entries)
        if attributes.MASKED in values:
            with suppress(msgspec.DecodeError, TypeError, UnicodeError):
                listed = list(dict.fromkeys(_LISTED.decode(values[attributes.MASKED]) + listed))
        return {**values, attributes.MASKED: msgspec.json.encode(listed).decode()}


def texts_of(records: Iterable[Span | LogRecord]) -> list[str]:
    """The texts that are worth scanning together."""
    return [text for record in records for text in record.attributes.values() if type(text) is str]


def mask_span(sweep: Sweep, span: Span) -> Span:
    listing = _Listing(sweep)
    values = listing.attributes(span.attributes)
    if not (span.events or span.links or sweep.doubtful(span.resource)) and sweep.are_quiet(
        span.name, span.status_message, span.scope
    ):
        return replace(span, attributes=listing.added_to(values)) if listing.entries else span
    masked = replace(
        span,
        name=listing.part(span.name, "name"),
        status_message=listing.part(span.status_message, "status_message"),
        events=[
            Event(
                listing.part(one.name, "events"), one.time_ns, listing.attributes(one.attributes, "events.")
            )
            for one in span.events and joined_events(span.events, sweep.is_personal)
        ],
        links=[replace(one, attributes=listing.attributes(one.attributes, "links.")) for one in span.links],
        resource=listing.part(span.resource, "resource"),
        scope=listing.part(span.scope, "scope"),
    )
    return replace(masked, attributes=listing.added_to(values)) if listing.entries else span


def mask_log(sweep: Sweep, record: LogRecord) -> LogRecord:
    listing = _Listing(sweep)
    masked = replace(
        record,
        name=listing.part(record.name, "name"),
        body=listing.part(joined_value("", record.body, sweep.is_personal), "body"),
        attributes=listing.attributes(record.attributes),
        resource=listing.part(record.resource, "resource"),
        scope=listing.part(record.scope, "scope"),
    )
    return replace(masked, attributes=listing.added_to(masked.attributes)) if listing.entries else record

"""What the API takes and returns about retention, sampling, holds, erasure and prices.

`Retention`, `Sampling`, `Hold` and `OwnPrices` are stored formats too: add fields with defaults, change none.
"""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

from msgspec import Meta, Struct

from runreel.client.access import Label
from runreel.model import RunreelError
from runreel.model.cost import Amount, ModelPrice

MAX_DAYS = 36_500
MAX_INCIDENT_MINUTES = 30 * 24 * 60

Term = Annotated[float, Meta(gt=0, le=MAX_DAYS)]
Share = Annotated[float, Meta(ge=0, le=1)]
Grace = Annotated[float, Meta(ge=0, le=MAX_DAYS * 24)]

_SECONDS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_LENGTH = re.compile(r"(\d{1,8}(?:\.\d+)?)\s*([a-z]+)")


class Retention(Struct, forbid_unknown_fields=True):
    """Both terms count from a run's receipt."""

    content_days: Term = 30
    metadata_days: Term = 400

    def text(self) -> str:
        content, metadata = (in_words(timedelta(days)) for days in (self.content_days, self.metadata_days))
        return f"content for {content}, metadata for {metadata}"


class RetentionChange(Struct, omit_defaults=True, forbid_unknown_fields=True):
    content_days: Term | None = None
    metadata_days: Term | None = None


class Sampling(Struct):
    rate: Share = 1.0
    """The share of runs without faults that keep their content."""
    grace_hours: Grace = 24
    in_sdk: bool = False
    """The SDK may decide at the end of a run, with no grace period."""
    since: datetime | None = None
    """When sampling began. It never touches earlier runs."""
    full_until: datetime | None = None
    """The incident switch: every run received before this keeps its content."""

    @property
    def switched(self) -> bool:
        return self.full_until is not None and self.full_until > datetime.now(UTC)

    def text(self) -> str:
        if self.rate == 1:
            return "every run keeps its content"
        grace = in_words(timedelta(hours=self.grace_hours))
        when = "in the SDK, or else after" if self.in_sdk else "after"
        share = f"{self.rate * 100:g}%"
        return f"runs with faults and {share} of the rest keep their content, decided {when} {grace}"


class SamplingChange(Struct, omit_defaults=True, forbid_unknown_fields=True):
    rate: Share | None = None
    grace_hours: Grace | None = None
    in_sdk: bool | None = None


class Incident(Struct, forbid_unknown_fields=True):
    minutes: Annotated[float, Meta(gt=0, le=MAX_INCIDENT_MINUTES)]


class NewHold(Struct, forbid_unknown_fields=True):
    reason: Label


class Hold(Struct, kw_only=True):
    trace_id: str
    run_id: str
    reason: str
    created_by: str
    created_at: datetime
    with_content: bool
    """False if the content had expired before the hold."""


class Erasure(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """Exactly one of `run`, `conversation` and `user`. An id that was masked may be given as it really is."""

    run: str | None = None
    conversation: str | None = None
    user: str | None = None
    dry_run: bool = False


class Erased(Struct):
    erased: list[str]
    """Trace ids, those of replays and sub-runs too."""
    held: list[str]
    """Trace ids of the runs that stay because of a hold."""
    dry_run: bool = False


class Verification(Struct):
    checked: int
    """Pieces of content."""
    damaged: list[str]
    """Trace ids."""


class OwnPrices(Struct, forbid_unknown_fields=True):
    """Prices that stand over those of runreel.toml, as long as the server counts in their `currency`."""

    currency: str = "USD"
    models: dict[Label, ModelPrice] = {}
    tools: dict[Label, Amount] = {}
    compute_per_hour: Amount | None = None


def length_of(text: str) -> timedelta:
    """Read `30d`, `12 hours`, `90m` or `5s`."""
    if text.strip() == "0":
        return timedelta()
    if found := _LENGTH.fullmatch(text.strip().lower()):
        for unit, seconds in _SECONDS.items():
            if f"{unit}s".startswith(found[2]):
                return timedelta(seconds=float(found[1]) * seconds)
    raise RunreelError(f"{text!r} is no length of time. Write it with a unit: 30d, 12h, 90m or 45s.")


def in_words(length: timedelta) -> str:
    """In the largest unit that gives a whole number; `length_of` reads it back."""
    seconds = round(length.total_seconds(), 3)
    unit = next((unit for unit, size in _SECONDS.items() if seconds >= size and not seconds % size), "second")
    count = seconds / _SECONDS[unit]
    return f"{count:.12g} {unit}{'' if count == 1 else 's'}"

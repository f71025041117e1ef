"""Rules that score incoming runs, and alerts. `NewRule` and `NewAlert` are stored formats."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from runreel.client.api import Client
from runreel.client.policies import length_of
from runreel.client.shapes import Name, Number, RunFilter
from runreel.client.webhooks import Slug, path_of
from runreel.model import RunreelError

RULES = "/api/v1/rules"
ALERTS = "/api/v1/alerts"
HISTORY = "/api/v1/alert-history"
CHANGES = {
    "model_changed": "Model changed under its name",
    "prompt_changed": "Prompt changed under its version",
}

Count = Annotated[int, Meta(ge=1, le=10**9)]
Fate = Literal["waiting", "scored", "error", "over_budget", "not_applicable", "no_content"]


class NewRule(Struct, kw_only=True, forbid_unknown_fields=True):
    evaluator: str | dict[str, Any]
    """As in a suite, or as `name=value`."""
    sample: Annotated[float, Meta(gt=0, le=1)] = 1.0
    filter: RunFilter = field(default_factory=RunFilter)
    max_calls: Count = 1000
    """For each day in UTC, as is `max_cost`."""
    max_cost: Annotated[float, Meta(gt=0, le=1e12)] | None = None
    paused: bool = False


class Spending(Struct):
    calls: int = 0
    cost: float = 0.0
    dearest: float = 0.0
    unpriced: int = 0


class Failure(Struct):
    trace_id: str
    at: datetime
    error: str | None


class Rule(NewRule, kw_only=True):
    name: str
    since: datetime
    """It scores the runs that arrived after this."""
    today: Spending = field(default_factory=Spending)
    stopped: str | None = None
    """Why the budget allows no more today."""
    runs: dict[Fate, int] = {}
    """What became of the last week's sample."""
    errors: list[Failure] = []
    """The latest few."""


class NewAlert(Struct, kw_only=True, forbid_unknown_fields=True):
    on: Name
    """A figure, `axis:NAME`, or one of `CHANGES`."""
    above: Number | None = None
    below: Number | None = None
    window_minutes: Annotated[int, Meta(ge=1, le=31 * 24 * 60)] = 60
    min_sample: Count = 20
    filter: RunFilter = field(default_factory=RunFilter)
    webhooks: Annotated[list[Slug], Meta(max_length=10)] = []
    command: Slug | None = None
    """The name of a command in the server's own runreel.toml."""


class Reading(Struct):
    series: str
    """`evaluator@version` for scores, since two versions are never added together. Else empty."""
    value: float | None
    sample: int
    firing_since: datetime | None = None
    uncalibrated: bool = False


class Alert(NewAlert, kw_only=True):
    name: str
    id: str
    """New whenever what it watches changes."""
    created_at: datetime
    checked_at: datetime | None = None
    readings: list[Reading] = []
    error: str | None = None
    state: Literal["waiting", "ok", "firing", "too_few", "watching", "error"] = "waiting"
    condition: str = ""
    reading: str = ""
    """The last two are in words."""


class Occurrence(Struct, kw_only=True):
    id: int
    alert: str
    event: str
    text: str
    path: str | None
    at: datetime
    command: str | None
    command_result: str | None
    """None until the command has ended."""


def read_number(text: str) -> float:
    """As typed on a command line or in a form: `0.05` or `5%`."""
    if not (found := re.fullmatch(r"\s*(-?(?:\d+\.?\d*|\.\d+))\s*(%?)\s*", text)):
        raise RunreelError(f"{text!r} is no number. Write it as 2500, 0.05 or 5%.")
    return float(found[1] + "e-2" * bool(found[2]))


def read_threshold(on: str, text: str) -> float:
    """A share may be written as `5%`, and a time as `4s` or `250ms`."""
    if on.startswith(("latency_", "ttft_")) and (time := re.fullmatch(r"([\d. ]+)(ms|s)", text.strip())):
        return read_number(time[1]) * (1000 if time[2] == "s" else 1)
    if "%" in text and on.startswith(("latency_", "ttft_", "cost", "tokens", "requests", "tool_calls")):
        raise RunreelError(f"{on} is no share, so {text.strip()} is no threshold. Give the amount itself.")
    return read_number(text)


def read_minutes(text: str) -> int:
    minutes, rest = divmod(length_of(text), timedelta(minutes=1))
    if rest:
        raise RunreelError(f"{text!r} is no window. Give whole minutes, such as 15m, 1h or 7d.")
    return minutes


def read_filter(pairs: Iterable[str]) -> RunFilter:
    fields = {}
    for pair in pairs:
        name, _, value = pair.partition("=")
        name = name.strip().replace("-", "_")
        if not value or name in fields:
            raise RunreelError(f"The filter {pair!r} cannot be read. Give each field once, as FIELD=VALUE.")
        fields[name] = value.strip()
    try:
        return msgspec.convert(fields, RunFilter, strict=False)
    except msgspec.ValidationError as error:
        known = ", ".join(name for name in RunFilter.__struct_fields__ if name not in ("since", "until"))
        raise RunreelError(f"The filter cannot be read: {error}\n  Its fields are {known}.") from None


def filter_words(wanted: RunFilter) -> str:
    """What `read_filter` reads, once it is split as a shell would."""
    return " ".join(f"{name}={_quoted(str(value))}" for name, value in msgspec.to_builtins(wanted).items())


def _quoted(text: str) -> str:
    return shlex.quote(text) if re.search(r"""[\s'"\\]""", text) else text


def evaluator_words(written: str | dict[str, Any]) -> str:
    return written.partition("=")[0] if isinstance(written, str) else ", ".join(written)


@dataclass(frozen=True)
class Monitoring:
    client: Client

    def rules(self) -> list[Rule]:
        return self.client.call(list[Rule], "GET", RULES)

    def set_rule(self, name: str, new: NewRule) -> Rule:
        return self.client.call(Rule, "PUT", path_of(RULES, name), new)

    def steer_rule(self, name: str, action: Literal["pause", "resume", "retry"]) -> Rule:
        """`retry` queues again the runs that ended in an error or found no budget."""
        return self.client.call(Rule, "POST", f"{path_of(RULES, name)}/{action}")

    def remove_rule(self, name: str) -> Rule:
        return self.client.call(Rule, "DELETE", path_of(RULES, name))

    def alerts(self) -> list[Alert]:
        return self.client.call(list[Alert], "GET", ALERTS)

    def set_alert(self, name: str, new: NewAlert) -> Alert:
        return self.client.call(Alert, "PUT", path_of(ALERTS, name), new)

    def remove_alert(self, name: str) -> Alert:
        return self.client.call(Alert, "DELETE", path_of(ALERTS, name))

    def history(self) -> list[Occurrence]:
        return self.client.call(list[Occurrence], "GET", HISTORY)

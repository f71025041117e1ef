"""The options that choose runs, the same for every command."""

import re
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from runreel.client.shapes import Signal
from runreel.model import Outcome, RunreelError
from runreel.model.score import Verdict

_AGO = re.compile(r"(\d{1,4})([mhdw])")
_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


@Parameter(name="*", group="Filters")
@dataclass(frozen=True, kw_only=True)
class Filters:
    """
    Parameters
    ----------
    since
        A date, an ISO time, or a time ago such as 30m, 24h or 7d. Local unless it names a zone.
    until
        The same; runs that started before it.
    model
        As requested or as resolved.
    route
        The reason that was given for the choice of a model.
    prompt_version
        A version, or NAME@VERSION.
    evaluator
        A name, or NAME@VERSION. With the other score options, it describes one score.
    score
        passed, failed, or a label.
    source
        Eval and replay runs count only when asked for.
    """

    since: str | None = None
    until: str | None = None
    app: str | None = None
    release: str | None = None
    environment: str | None = None
    feature: str | None = None
    conversation_id: Annotated[str | None, Parameter(name="--conversation")] = None
    user_id: Annotated[str | None, Parameter(name="--user")] = None
    model: str | None = None
    provider: str | None = None
    route: str | None = None
    prompt: str | None = None
    prompt_version: str | None = None
    tool: str | None = None
    outcome: Outcome | None = None
    signal: Signal | None = None
    verdict: Verdict | None = None
    cause: str | None = None
    evaluator: str | None = None
    axis: str | None = None
    score: str | None = None
    min_score: float | None = None
    max_score: float | None = None
    min_cost: float | None = None
    max_cost: float | None = None
    min_latency_ms: float | None = None
    max_latency_ms: float | None = None
    source: Literal["production", "eval", "replay", "all"] = "production"

    def fields(self, words: tuple[str, ...], zone: tzinfo | None = None) -> dict[str, Any]:
        """The fields of a `RunFilter`. A time without a zone is in `zone`, or else local."""
        times = {"since": read_time(self.since, zone), "until": read_time(self.until, zone)}
        return {**asdict(self), **times, "q": " ".join(words)}


NO_FILTERS = Filters()


def read_time(text: str | None, zone: tzinfo | None = None) -> datetime | None:
    if not text:
        return None
    if ago := _AGO.fullmatch(text):
        return datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})
    try:
        time = datetime.fromisoformat(text)
        return time.replace(tzinfo=time.tzinfo or zone).astimezone(UTC)
    except (ValueError, OverflowError):
        raise RunreelError(f"{text!r} is no time. Write it as 2027-01-02, 2027-01-02T15:30 or 24h.") from None

"""What the API takes and returns, beside `Run`. The server and the client share these types."""

from datetime import datetime
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta, Struct

from runreel.model import Cost, LogRecord, Outcome, RunreelError, Score, Span, Usage
from runreel.model.run import ContentState, Source
from runreel.model.score import ScoreKind

Name = Annotated[str, Meta(min_length=1, max_length=200)]
Number = Annotated[float, Meta(ge=-1e300, le=1e300)]
Signal = Literal["repaired", "uncited", "no_data", "retry", "fallback", "client_retry", "unpriced"]
Period = Literal["second", "minute", "hour", "day", "week", "month"]
Grouping = Literal[
    "source",
    "app",
    "release",
    "environment",
    "feature",
    "conversation_id",
    "user_id",
    "outcome",
    "model",
    "provider",
    "route",
    "prompt",
    "prompt_version",
    "tool",
    "signal",
    "verdict",
    "cause",
    "evaluator",
    "axis",
    "score",
    "cost",
    "latency",
]
ExportFormat = Literal["jsonl", "csv", "parquet"]
ExportContent = Literal["none", "text", "full"]


class Trace(Struct):
    """All that is stored about one run, as it was sent."""

    spans: list[Span] = []
    logs: list[LogRecord] = []
    scores: list[Score] = []
    content: ContentState = "kept"


class RunFilter(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """Which runs to list or measure. Every given field must hold. A time without a zone is in UTC."""

    q: Annotated[str, Meta(max_length=2000)] = ""
    """Words from anywhere in the run's content, or a pasted id."""
    source: Source | Literal["all"] = "production"
    since: datetime | None = None
    until: datetime | None = None
    app: str | None = None
    release: str | None = None
    environment: str | None = None
    feature: str | None = None
    conversation_id: str | None = None
    user_id: str | None = None
    outcome: Outcome | None = None
    model: str | None = None
    """As requested or as resolved."""
    provider: str | None = None
    route: str | None = None
    """The reason that was given for the choice of a model."""
    prompt: str | None = None
    prompt_version: str | None = None
    """A version, or `name@version`."""
    tool: str | None = None
    signal: Signal | None = None
    verdict: str | None = None
    cause: str | None = None
    evaluator: str | None = None
    """A name, or `name@version`. This and the next four fields must hold for one and the same score."""
    axis: str | None = None
    score: str | None = None
    """`passed`, `failed` or a label."""
    min_score: Number | None = None
    max_score: Number | None = None
    min_cost: Number | None = None
    max_cost: Number | None = None
    min_latency_ms: Number | None = None
    max_latency_ms: Number | None = None


class MetricsQuery(RunFilter, kw_only=True):
    by: Grouping | None = None
    every: Period | None = None
    zone: str = "UTC"
    """The IANA time zone in which periods begin, and in which a time without a zone is read."""
    groups: Annotated[int, Meta(ge=1, le=1000)] = 50
    """How many of the largest groups to give."""


class ExportQuery(RunFilter, kw_only=True):
    format: ExportFormat = "jsonl"
    content: ExportContent | None = None
    """`text` adds each question and answer to the metadata, and is the default for whoever may read them.
    `full` gives whole runs, as JSONL only."""


class RunSummary(Struct, kw_only=True):
    """One row of a list. `question` and `answer` are their beginnings."""

    run_id: str
    trace_id: str
    name: str
    started_at: datetime
    latency_ms: float
    source: Source
    app: str | None
    release: str | None
    environment: str | None
    feature: str | None
    conversation_id: str | None
    outcome: Outcome
    verdict: str | None
    """The latest verdict of a person."""
    causes: list[str]
    failed_evaluators: list[str]
    models: list[str]
    spans: int
    cost: float | None
    currency: str
    retry_of: str | None = None
    question: str | None = None
    answer: str | None = None


class RunPage(Struct):
    runs: list[RunSummary]
    next: str | None = None
    """The cursor of the following page."""


class Percentiles(Struct):
    p50: float | None = None
    p95: float | None = None
    p99: float | None = None


class Rate(Struct):
    """`count` out of the `of` requests to which the question applies."""

    count: int = 0
    of: int = 0
    rate: float | None = None


class SignalFigures(Struct, kw_only=True):
    repaired: Rate
    """Of requests with structured output."""
    uncited: Rate
    """Of requests in which documents reached the model."""
    no_data: Rate
    retries: Rate
    """Requests in which a model call was tried again."""
    fallbacks: Rate
    escalations: Rate
    tool_calls_per_run: float | None


class ScoreFigures(Struct, kw_only=True):
    """The scores of one version of one evaluator. Versions are never added together."""

    evaluator: str
    version: str
    kind: ScoreKind
    scores: int
    passed: Rate
    mean: float | None
    """Of the scores that have a value."""
    labels: dict[str, int]


class Figures(Struct, kw_only=True):
    """Tokens, cost and scores cover every run. The rest count a request once, by its last attempt."""

    runs: int
    requests: int
    client_retries: int
    spans: int
    outcomes: dict[str, int]
    latency_ms: Percentiles
    ttft_ms: Percentiles
    usage: Usage
    cost: Cost
    """The sum of what is known; None if no run has a price."""
    unpriced_runs: int
    """Runs whose model cost is unknown, and so is missing from `cost`."""
    cost_per_success: float | None
    """The cost of all priced runs, failed ones too, over the priced requests that succeeded."""
    signals: SignalFigures
    scores: dict[str, list[ScoreFigures]]
    """By axis. `quality` and `faithfulness` are always there."""


class Point(Figures, kw_only=True):
    start: datetime
    end: datetime


class Group(Figures, kw_only=True):
    """A run with several models, tools or causes counts whole in the group of each."""

    key: str | None
    """The value to filter by, or a band such as `100..1000`. None stands for the runs that have none."""
    own_cost: float | None = None
    """In a group by model, the cost of that model's own calls."""
    series: list[Point] = []


class Metrics(Figures, kw_only=True):
    zone: str = "UTC"
    every: Period | None = None
    by: Grouping | None = None
    series: list[Point] = []
    """Oldest first. Periods without runs are left out."""
    groups: list[Group] = []
    """Largest first."""
    more_groups: bool = False
    repricing_runs: int = 0
    """Runs that still have the prices from before a change."""


class NewScore(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A score to add. A person's score needs a `role`; any other, an `evaluator` and its `version`."""

    span_id: str | None = None
    """A step's id or a unique beginning of it; the root step by default."""
    kind: ScoreKind = "human"
    evaluator: Name | None = None
    version: Name | None = None
    axis: Name = "quality"
    passed: bool | None = None
    value: float | None = None
    label: Name | None = None
    causes: Annotated[list[Name], Meta(max_length=20)] = []
    explanation: str | None = None
    role: Name | None = None
    author: Name | None = None
    cost: float | None = None
    details: dict[str, Any] = {}


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise RunreelError(f"{name!r} is no time zone. Name one such as UTC or Asia/Almaty.") from None

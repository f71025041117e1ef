"""The figures that an alert can watch, and the dashboard draws."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

from runreel.client import display
from runreel.client.shapes import Figures, Rate, ScoreFigures

Unit = Literal["share", "ms", "money", "number"]
Read = Callable[[Figures], tuple[float | None, int]]

AXIS = "axis:"
RULE_ERRORS = "evaluator_errors"


class Measure(NamedTuple):
    title: str
    unit: Unit
    read: Read | None = None
    """A figure and its sample's size. Scores and the rules' errors are read otherwise."""
    runs: dict[str, str] = {}
    """The filter that lists the runs behind it."""
    total: bool = False
    """A sum is right however few runs it has, so it needs no minimum sample."""

    def words(self, value: float, currency: str) -> str:
        if self.unit in ("share", "number"):
            return percent(value) if self.unit == "share" else number(value)
        return display.duration(value) if self.unit == "ms" else display.money(value, currency)


def percent(share: float) -> str:
    """Never 100% unless it is all."""
    return f"{math.floor(share * 1e5) / 1e3:g}%" if 0.9995 <= share < 1 else f"{100 * share:.3g}%"


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def score_figure(scores: ScoreFigures) -> tuple[float | None, int]:
    """The share that passed or, where there is no check, the mean."""
    return (scores.passed.rate, scores.passed.of) if scores.passed.of else (scores.mean, scores.scores)


def _signal(title: str, name: str, **runs: str) -> Measure:
    def read(figures: Figures) -> tuple[float | None, int]:
        rate: Rate = getattr(figures.signals, name)
        return rate.rate, rate.of

    return Measure(title, "share", read, runs)


def _percentile(title: str, name: str, level: str) -> Measure:
    return Measure(f"{title} {level}", "ms", lambda f: (getattr(getattr(f, name), level), f.requests))


def _share(count: int, of: int) -> tuple[float | None, int]:
    return (count / of if of else None), of


def _tokens(figures: Figures) -> tuple[float | None, int]:
    return (figures.usage.input_tokens or 0) + (figures.usage.output_tokens or 0), figures.runs


SIGNALS = {
    "no_data": _signal("“Not enough data” answers", "no_data", signal="no_data"),
    "uncited": _signal("Answers without citations", "uncited", signal="uncited"),
    "repaired": _signal("Structured output repaired", "repaired", signal="repaired"),
    "retries": _signal("Retries", "retries", signal="retry"),
    "fallbacks": _signal("Fallbacks", "fallbacks", signal="fallback"),
    "escalations": _signal("Escalations", "escalations", outcome="escalated"),
}
MEASURES = {
    "quality": Measure("Quality", "share"),
    "faithfulness": Measure("Faithfulness", "share"),
    **{f"latency_{p}": _percentile("Latency", "latency_ms", p) for p in ("p50", "p95", "p99")},
    **{f"ttft_{p}": _percentile("Time to first token", "ttft_ms", p) for p in ("p50", "p95", "p99")},
    "cost": Measure("Cost", "money", lambda f: (f.cost.total, f.runs), total=True),
    "cost_per_success": Measure(
        "Cost per successful run", "money", lambda f: (f.cost_per_success, f.requests)
    ),
    "tokens": Measure("Tokens", "number", _tokens, total=True),
    "requests": Measure("Requests", "number", lambda f: (f.requests, f.requests), total=True),
    "failures": Measure(
        "Failures and timeouts",
        "share",
        lambda f: _share(f.outcomes["failed"] + f.outcomes["timeout"], f.requests),
    ),
    **SIGNALS,
    "client_retries": Measure(
        "Clients' retries", "share", lambda f: _share(f.client_retries, f.runs), {"signal": "client_retry"}
    ),
    "tool_calls": Measure(
        "Tool calls per run", "number", lambda f: (f.signals.tool_calls_per_run, f.requests)
    ),
    RULE_ERRORS: Measure("Errors of scoring rules", "share"),
}


def measure_of(on: str) -> Measure | None:
    if on.startswith(AXIS) and on != AXIS:
        return Measure(f"The axis {on.removeprefix(AXIS)}", "share")
    return MEASURES.get(on)

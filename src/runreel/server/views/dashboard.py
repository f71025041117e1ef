"""The dashboard's charts: every axis and early signal apart, and the changes that may explain them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, tzinfo
from typing import Any, NamedTuple
from urllib.parse import urlencode

import msgspec

from runreel.client import RunFilter, display
from runreel.client.calibrations import Calibration, uncalibrated
from runreel.client.shapes import Figures, Grouping, Metrics, ScoreFigures
from runreel.model.score import COMPLAINT
from runreel.server.views.charts import Axis, Chart, Reading, Series
from runreel.server.views.verdicts import words
from runreel.server.watch.measures import MEASURES, SIGNALS, Read, number, percent, score_figure
from runreel.store.overview import Contender, Sighting

MOST_CHANGES = 12
CHANGES: dict[Grouping, str] = {"release": "Release", "prompt_version": "Prompt", "model": "Model"}
COMPARED: dict[Grouping, str] = {"model": "Models", "route": "Routes", "release": "Releases"}


class Change(NamedTuple):
    at: datetime
    what: list[tuple[str, str]]
    """Each in words, with the link to its runs."""


class Dashboard:
    def __init__(
        self,
        metrics: Metrics,
        wanted: RunFilter,
        zone: tzinfo,
        seen: list[Sighting],
        contenders: list[Contender],
        calibrations: list[Calibration],
    ) -> None:
        self.metrics, self._filters, self._calibrations = metrics, msgspec.to_builtins(wanted), calibrations
        points = metrics.series
        start, last, end, now = points[0].start, points[-1].start, points[-1].end, datetime.now(UTC)
        if not wanted.until and end < now < end + (end - start):  # silence shows, unless it fills the chart
            last = end = now
        self.axis = Axis(start, last, end, zone, metrics.every or "day")
        self.changes = self._changes(seen)
        tables = {by: [one for one in contenders if one.by == by] for by in COMPARED}
        self.compared = [(by, COMPARED[by], rows) for by, rows in tables.items() if any(r.key for r in rows)]
        self._links = [self.link(since=p.start.isoformat(), until=p.end.isoformat()) for p in points]

    def link(self, **more: Any) -> str:
        return f"/?{urlencode({**self._filters, **more})}"

    def money(self, amount: float | None) -> str:
        return display.money(amount, self.metrics.cost.currency)

    def axes(self) -> Iterator[Chart]:
        for axis, evaluators in self.metrics.scores.items():
            series = [self._scores(axis, scores) for scores in evaluators if scores.evaluator != COMPLAINT]
            if series or not evaluators:
                yield Chart(words(axis), series, percent, "passed, by evaluator version", ceiling=1)
        for title, name in (("Latency", "latency"), ("Time to first token", "ttft")):
            series = [self._measure(level, f"{name}_{level}") for level in ("p50", "p95", "p99")]
            yield Chart(title, series, display.duration)
        unpriced = self.metrics.unpriced_runs
        yield Chart("Cost", self._costs(), self.money, f"{unpriced:,} runs have no price" if unpriced else "")
        per_success = self._series("per success", lambda f: (f.cost_per_success, f.outcomes["success"]))
        yield Chart("Cost per successful run", [per_success], self.money, "failed runs' cost included")
        tokens = [
            self._series("in", lambda f: (f.usage.input_tokens, f.runs)),
            self._series("out", lambda f: (f.usage.output_tokens, f.runs)),
        ]
        yield Chart("Tokens", tokens, number)
        yield Chart("Requests", [self._measure("requests", "requests")], number, "without clients' retries")

    def signals(self) -> Iterator[Chart]:
        for name, signal in SIGNALS.items():
            yield Chart(signal.title, [self._measure("of requests", name)], percent, ceiling=0.1)
        yield Chart("Tool calls", [self._measure("per run", "tool_calls")], number)
        yield Chart("Complaints", [self._series("by users", _complaints, evaluator=COMPLAINT)], number)

    def _changes(self, seen: list[Sighting]) -> list[Change]:
        """The latest releases, prompt versions and models that first appear after the first period."""
        starts = [point.start for point in self.metrics.series]
        found = defaultdict(list)
        for new in [one for one in seen if one.key][:MOST_CHANGES]:
            if (period := bisect_right(starts, new.first) - 1) > 0:
                found[starts[period]].append((f"{CHANGES[new.by]} {new.key}", self.link(**{new.by: new.key})))
        return [Change(at, what) for at, what in sorted(found.items())]

    def _costs(self) -> list[Series]:
        sources = [
            self._series("models", lambda f: (f.cost.model, f.runs)),
            self._series("tools", lambda f: (f.cost.tool, f.runs)),
            self._series("infrastructure", lambda f: (f.cost.infrastructure, f.runs)),
        ]
        spent = [series for series in sources if series.overall]
        return [self._measure("total", "cost"), *(spent if len(spent) > 1 else ())]

    def _measure(self, name: str, measure: str) -> Series:
        read, filters = MEASURES[measure].read, MEASURES[measure].runs
        assert read
        return self._series(name, read, **filters)

    def _series(self, name: str, read: Read, **filters: str) -> Series:
        readings, narrower = [], f"&{urlencode(filters)}" if filters else ""
        for point, link in zip(self.metrics.series, self._links, strict=True):
            value, size = read(point)
            if value is not None:
                readings.append(Reading(point.start, point.end, value, size, link + narrower))
        return Series(name, readings, read(self.metrics)[0])

    def _scores(self, axis: str, of: ScoreFigures) -> Series:
        def read(figures: Figures) -> tuple[float | None, int]:
            for scores in figures.scores.get(axis, ()):
                if (scores.evaluator, scores.version) == (of.evaluator, of.version):
                    value, size = score_figure(scores)
                    if value is not None and 0 <= value <= 1 and bool(scores.passed.of) == bool(of.passed.of):
                        return value, size
            return None, 0

        name = f"{of.evaluator} {of.version[:8]}" + ("" if of.passed.of else " (mean)")
        name += " (uncalibrated)" if uncalibrated(of, self._calibrations) else ""
        return self._series(name, read, evaluator=f"{of.evaluator}@{of.version}")


def _complaints(figures: Figures) -> tuple[float, int]:
    scores = (one for axis in figures.scores.values() for one in axis if one.evaluator == COMPLAINT)
    return sum(one.scores for one in scores), figures.requests

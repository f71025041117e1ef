"""Figures over the runs that a filter chooses: in all, by group and over time."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from runreel.client import Group, Metrics, MetricsQuery, Point
from runreel.client.shapes import Period
from runreel.model import RunreelError
from runreel.store.engine import ALL_CORES, Engine
from runreel.store.figures import EACH_SCORE, SCORE_COLUMNS, SCORE_KEYS, ScoreRow, columns, read_figures, tidy
from runreel.store.filters import AMONG, EQUAL, SIGNALS, Condition

MAX_POINTS = 20_000  # over all groups

Row = dict[str, Any]


def _band(column: str) -> str:
    low = f"floor(log10({column}) + 1e-9)"
    edges = f"toString(round(exp10({low}), 12)), '..', toString(round(exp10({low} + 1), 12))"
    return f"[multiIf({column} > 0, concat({edges}), {column} = 0, '0', '')]"


# For each grouping, the keys of one run's groups.
_KEYS = {
    **{name: f"[{name}]" for name in (*EQUAL, "source")},
    **AMONG,
    "model": "models",
    "prompt": "prompt_names",
    "prompt_version": "arrayMap((n, v) -> concat(n, '@', v), prompt_names, prompt_versions)",
    "evaluator": "arrayMap((n, v) -> concat(n, '@', v), score_evaluators, score_versions)",
    "axis": "score_axes",
    "score": "arrayMap((p, l) -> multiIf(p, 'passed', NOT p, 'failed', l), score_passed, score_labels)",
    "signal": "[" + ", ".join(f"if({test}, '{name}', '')" for name, test in SIGNALS.items()) + "]",
    "cost": _band("cost"),
    "latency": _band("latency_ms"),
}
_PERIOD = (
    "toUnixTimestamp(toDateTime(dateTrunc({every:String}, "
    "toDateTime(greatest(least(toUnixTimestamp64Second(started_at), 4000000000), 3000000), {zone:String})"
    "), {zone:String})) AS period"
)
# What decides how much more must be asked.
_SURVEY = (
    "countIf(retry_of != '') AS retried, countIf(notEmpty(score_evaluators)) AS scored, "
    "countIf(prices != {prices:String}) AS outdated"
)
_SECONDS = {"second": 1, "minute": 60, "hour": 3600}
_OWN_COST = "sumIf(model_costs[indexOf(models, key)], currency = {currency:String}) AS own_cost"


class Measurement:
    def __init__(self, engine: Engine, where: Condition, query: MetricsQuery, currency: str, prices: str):
        self._engine, self._where, self._query, self._currency = engine, where.sql, query, currency
        self._parameters = {
            **where.parameters,
            **{"currency": currency, "prices": prices, "every": query.every or "", "zone": query.zone},
        }
        self._retried = self._mixed = self._scored = False

    def metrics(self, *, expect_retries: bool) -> Metrics:
        """A right guess at `expect_retries` saves a query. The result is the same either way."""
        query, self._retried = self._query, expect_retries
        [total] = self._rows([], _SURVEY)
        self._retried, self._mixed, self._scored = (
            total[name] > 0 for name in ("retried", "outdated", "scored")
        )
        if self._mixed or (self._retried and not expect_retries):
            [total] = self._rows([], _SURVEY)
        metrics = Metrics(
            **self._figures([], [total])[0],
            zone=query.zone,
            every=query.every,
            by=query.by,
            repricing_runs=total["outdated"],
        )
        if query.every:
            metrics.series = self._series(["period"])[""]
        if query.by:
            metrics.groups, metrics.more_groups = self._groups()
        return metrics

    def _groups(self) -> tuple[list[Group], bool]:
        most = self._query.groups
        own = [_OWN_COST] if self._query.by == "model" else []
        found = self._rows(["key"], *own, end=f"ORDER BY runs DESC, key LIMIT {most + 1:d}")
        rows = found[:most]
        self._parameters["keys"] = [row["key"] for row in rows]
        series = self._series(["key", "period"]) if self._query.every and rows else {}
        groups = [
            Group(
                **figures,
                key=row["key"] or None,
                own_cost=tidy(row.get("own_cost")),
                series=series.get(row["key"], []),
            )
            for row, figures in zip(rows, self._figures(["key"], rows), strict=True)
        ]
        return groups, len(found) > most

    def _series(self, keys: list[str]) -> dict[str, list[Point]]:
        rows = self._rows(keys, end=f"ORDER BY period LIMIT {MAX_POINTS + 1}")
        if len(rows) > MAX_POINTS:
            raise RunreelError(
                f"This would give over {MAX_POINTS:,} points. "
                "Choose longer periods, a shorter time or fewer groups."
            )
        zone, series = ZoneInfo(self._query.zone), defaultdict(list)
        for row, figures in zip(rows, self._figures(keys, rows), strict=True):
            start = datetime.fromtimestamp(row["period"], zone)
            end = _end(start, self._query.every or "day")
            series[row.get("key", "")].append(Point(**figures, start=start, end=end))
        return series

    def _figures(self, keys: list[str], rows: list[Row]) -> list[dict[str, Any]]:
        scores: dict[tuple[str, int], list[ScoreRow]] = defaultdict(list)
        if self._scored and rows:
            sql = self._select(keys, f"{SCORE_KEYS}, {SCORE_COLUMNS}", EACH_SCORE, SCORE_KEYS)
            for score in self._engine.recall(ScoreRow, f"{sql} {ALL_CORES}", **self._parameters):
                scores[score.key, score.period].append(score)
        return [
            read_figures(row, scores[row.get("key", ""), row.get("period", 0)], self._currency)
            for row in rows
        ]

    def _rows(self, keys: list[str], *more: str, end: str = "") -> list[Row]:
        figures = ", ".join([columns(retried=self._retried, mixed=self._mixed), *more])
        last = f"WITH {last_attempt(self._where)} AS last " if self._retried else ""
        return self._engine.recall(
            Row, f"{last}{self._select(keys, figures)} {end} {ALL_CORES}", **self._parameters
        )

    def _select(self, keys: list[str], figures: str, join: str = "", *grouped: str) -> str:
        where = self._where
        if "key" in keys:
            named = f"arrayFilter(k -> k != '', CAST({_KEYS[self._query.by or '']}, 'Array(String)'))"
            join = f"LEFT ARRAY JOIN arrayDistinct({named}) AS key {join}"
            if "keys" in self._parameters:
                where += " AND key IN {keys:Array(String)}"
        selected = ", ".join([*(_PERIOD if key == "period" else key for key in keys), figures])
        group_by = f" GROUP BY {', '.join([*keys, *grouped])}" if keys or grouped else ""
        return f"SELECT {selected} FROM runs FINAL {join} WHERE {where}{group_by}"


def last_attempt(where: str) -> str:
    """Whether none of the chosen runs retries this one, or retries the same run later."""
    replaced = (
        "SELECT arrayJoin(arrayPushBack(arrayMap(attempt -> attempt.2, "
        "arrayPopBack(arraySort(groupArray((started_at, trace_id))))), retry_of)) FROM runs FINAL "
        f"WHERE {where} AND retry_of != '' AND retry_of != run_id AND retry_of != trace_id GROUP BY retry_of"
    )
    return f"(run_id NOT IN ({replaced}) AND trace_id NOT IN ({replaced}))"


def _end(start: datetime, every: Period) -> datetime:
    if seconds := _SECONDS.get(every):
        return datetime.fromtimestamp(start.timestamp() + seconds, start.tzinfo)
    midnight = start.replace(hour=0, minute=0)
    if every == "month":
        return (midnight + timedelta(days=32)).replace(day=1)
    return midnight + timedelta(days=1 if every == "day" else 7)

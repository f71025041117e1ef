"""Figures for the terminal: the totals, then a row for each group or period."""

from collections.abc import Sequence

from runreel.cli.table import one_line, table
from runreel.client import Figures, Metrics, Percentiles, Point, Rate, ScoreFigures, display
from runreel.client.calibrations import Calibration, uncalibrated

_SIGNALS = {
    "repaired": "output repaired",
    "uncited": "no citation",
    "no_data": "not enough data",
    "retries": "retried",
    "fallbacks": "fell back",
    "escalations": "escalated",
}
_STARTS = {
    "second": "%Y-%m-%d %H:%M:%S",
    "minute": "%Y-%m-%d %H:%M",
    "hour": "%Y-%m-%d %H:%M",
    "month": "%Y-%m",
}

Named = tuple[list[str], Figures]


def metrics_lines(metrics: Metrics, calibrations: Sequence[Calibration] = ()) -> list[str]:
    totals = _totals(metrics, calibrations)
    lines = table([[name, value] for name, value in totals.items() if value], headed=False)
    heads = [name.upper() for name in (metrics.by, metrics.every) if name]
    if heads:
        if metrics.every:
            heads[-1] += f" ({metrics.zone})"
        rows = _rows(metrics)
        for columns in (_performance, _signals, lambda of: _scores(of, calibrations)):
            cells = [columns(figures) for _, figures in rows]
            if names := list(dict.fromkeys(name for row in cells for name, cell in row.items() if cell)):
                body = [
                    [*key, *(row.get(name, "") for name in names)]
                    for (key, _), row in zip(rows, cells, strict=True)
                ]
                lines += ["", *table([[*heads, *names], *body])]
    if sum(group.runs for group in metrics.groups) > metrics.runs:
        lines += ["", "A run can be in several of these groups, and counts whole in each."]
    if metrics.more_groups:
        lines += ["", "There are smaller groups too: raise --groups."]
    if metrics.repricing_runs:
        lines += ["", f"{metrics.repricing_runs:,} runs still have their earlier prices. Ask again shortly."]
    return lines


def _totals(of: Metrics, calibrations: Sequence[Calibration]) -> dict[str, str]:
    signals = [
        f"{words} {rate}" for name, words in _SIGNALS.items() if (rate := _rate(getattr(of.signals, name)))
    ]
    retries = f" for {of.requests:,} requests" if of.client_retries else ""
    unpriced = f"; {of.unpriced_runs:,} runs have no known price" if of.unpriced_runs else ""
    return {
        "Runs": f"{of.runs:,}{retries}, {of.spans:,} steps",
        "Outcomes": ", ".join(f"{count:,} {name}" for name, count in of.outcomes.items() if count),
        **{name[0].upper() + name[1:]: result for name, result in _scores(of, calibrations).items()},
        "Latency": _percentiles(of.latency_ms),
        "First token": _percentiles(of.ttft_ms),
        "Tokens": display.tokens(of.usage),
        "Cost": display.cost(of.cost) + unpriced,
        "Per success": display.money(of.cost_per_success, of.cost.currency),
        "Signals": ", ".join(signals),
        "Tool calls": f"{of.signals.tool_calls_per_run or 0:.3g} a run",
    }


def _rows(metrics: Metrics) -> list[Named]:
    def periods(key: list[str], series: Sequence[Point]) -> list[Named]:
        form = _STARTS.get(metrics.every or "", "%Y-%m-%d")
        return [([*key, point.start.strftime(form)], point) for point in series]

    rows = [] if metrics.by else periods([], metrics.series)
    for group in metrics.groups:
        key = [one_line(group.key or "(none)", 48)]
        rows += periods(key, group.series) if metrics.every else [(key, group)]
    return rows


def _performance(of: Figures) -> dict[str, str]:
    currency, own = of.cost.currency, getattr(of, "own_cost", None)
    times = {
        "P50": of.latency_ms.p50,
        "P95": of.latency_ms.p95,
        "P99": of.latency_ms.p99,
        "TTFT P95": of.ttft_ms.p95,
    }
    return {
        "REQUESTS": f"{of.requests:,}",
        "SUCCESS": f"{of.outcomes['success']:,}",
        **{name: "" if ms is None else display.duration(ms) for name, ms in times.items()},
        "IN": "" if of.usage.input_tokens is None else f"{of.usage.input_tokens:,}",
        "OUT": "" if of.usage.output_tokens is None else f"{of.usage.output_tokens:,}",
        "COST": display.money(of.cost.total, currency),
        "OWN CALLS": "" if own is None else display.money(own, currency),
        "PER SUCCESS": "" if of.cost_per_success is None else display.money(of.cost_per_success, currency),
        "UNPRICED": f"{of.unpriced_runs:,}" if of.unpriced_runs else "",
    }


def _signals(of: Figures) -> dict[str, str]:
    rates = {words.upper(): _rate(getattr(of.signals, name)) for name, words in _SIGNALS.items()}
    return {**rates, "TOOL CALLS": f"{of.signals.tool_calls_per_run or 0:.3g}"}


def _scores(of: Figures, calibrations: Sequence[Calibration]) -> dict[str, str]:
    def kind(one: ScoreFigures) -> str:
        return "uncalibrated judge" if uncalibrated(one, calibrations) else one.kind

    return {
        " ".join(f"{axis}: {one.evaluator}@{one.version} ({kind(one)})".split()): _result(one)
        for axis, evaluators in of.scores.items()
        for one in evaluators
    }


def _result(of: ScoreFigures) -> str:
    parts = [
        f"{_rate(of.passed)} passed" if of.passed.of else "",
        "" if of.mean is None else f"mean {of.mean:.3g}",
    ]
    labels = [f"{count:,} {one_line(label, 24)}" for label, count in list(of.labels.items())[:5]]
    return ", ".join(part for part in (*parts, *labels) if part)


def _rate(rate: Rate) -> str:
    return "" if rate.rate is None else f"{rate.rate * 100:.3g}% ({rate.count:,}/{rate.of:,})"


def _percentiles(of: Percentiles) -> str:
    times = {"p50": of.p50, "p95": of.p95, "p99": of.p99}
    return ", ".join(f"{name} {display.duration(ms)}" for name, ms in times.items() if ms is not None)

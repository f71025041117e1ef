"""The words and figures that every form of the report shares."""

from runreel.client.display import duration, money
from runreel.evals.reports.report import Axis, Level


def level(found: Level | None) -> str:
    if found is None:
        return ""
    return f"{found.value:.1%}" + (" ({:.0%} to {:.0%})".format(*found.interval) if found.interval else "")


def title(row: Axis) -> str:
    name = {"ms": "p95 latency", "tokens": "tokens per case", "cost": "cost per case"}.get(row.unit, row.axis)
    return name + (f", tag {row.tag}" if row.tag else "") + (f", by {row.evaluator}" if row.evaluator else "")


def amount(row: Axis, value: float, currency: str) -> str:
    if row.unit == "cost":
        return money(value, currency)
    return {"ms": duration(value), "tokens": f"{value:,.0f}", "points": f"{value:.1%}"}[row.unit]


def change(row: Axis, value: float | None) -> str:
    if value is None:
        return "up from nothing"
    shown = round(100 * value, 1) + 0.0
    return (f"{shown:+.1f}" if shown else "0.0") + ("" if row.unit == "points" else "%")


def limit(row: Axis) -> str:
    return f"{0 - 100 * row.limit:g} points" if row.unit == "points" else f"+{100 * row.limit:g}%"


def regression(row: Axis) -> str:
    if row.unit == "points":
        return f"{title(row)} fell {-100 * (row.change or 0):.1f} points; the limit is {100 * row.limit:g}."
    rise = "from nothing" if row.change is None else f"{row.change:.0%}"
    return f"{title(row)} rose {rise}; the limit is {100 * row.limit:g}%."

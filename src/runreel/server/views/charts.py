"""Lay out a line chart for `charts.html`, which draws it as SVG: no script, and every point is a link."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from runreel.client.shapes import Period

COLOURS = 6
_CLOCKS = {"second": " %H:%M:%S", "minute": " %H:%M", "hour": " %H:%M", "week": " %Y", "month": " %Y"}


@dataclass(frozen=True)
class Axis:
    """The stretch of time that all charts of a page share. Positions are percentages of the width."""

    start: datetime
    last: datetime
    """The time that names its right end."""
    end: datetime
    zone: tzinfo
    every: Period

    def at(self, time: datetime) -> float:
        return round(100 * min(max((time - self.start) / (self.end - self.start), 0), 1), 2)

    def name(self, time: datetime) -> str:
        local = time.astimezone(self.zone)
        return f"{local.day} {local:%b{_CLOCKS.get(self.every, '')}}"


@dataclass(frozen=True)
class Reading:
    start: datetime
    end: datetime
    value: float
    of: int
    """The sample's size."""
    link: str


@dataclass(frozen=True)
class Series:
    name: str
    readings: list[Reading]
    overall: float | None


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    tip: str
    link: str
    joins: bool
    """False where the period before has no reading, and the line is dotted."""


@dataclass
class Chart:
    title: str
    series: list[Series]
    spell: Callable[[float], str]
    note: str = ""
    ceiling: float | None = None
    """The top of the scale, if it does not follow from the data."""
    top: float = field(init=False)

    def __post_init__(self) -> None:
        self.series = [series for series in self.series if series.readings]
        if len(self.series) > COLOURS:
            self.note = f"the latest {COLOURS} of {len(self.series)}"
            self.series = sorted(self.series, key=lambda series: series.readings[-1].start)[-COLOURS:]
        highest = max((reading.value for series in self.series for reading in series.readings), default=0)
        self.top = max(self.ceiling or 0, _round_up(highest) if highest > 0 else 0) or 1

    def dots(self, series: Series, axis: Axis) -> list[Dot]:
        return [
            Dot(
                axis.at(reading.start + (reading.end - reading.start) / 2),
                round(100 * (1 - max(reading.value, 0) / self.top), 2),
                f"{axis.name(reading.start)}: {series.name} {self.spell(reading.value)}, n = {reading.of:,}",
                reading.link,
                at > 0 and series.readings[at - 1].end >= reading.start,
            )
            for at, reading in enumerate(series.readings)
        ]


def _round_up(value: float) -> float:
    unit = 10.0 ** math.floor(math.log10(value))
    return next(step * unit for step in (1, 2, 4, 6, 8, 10) if step * unit >= value * (1 - 1e-9))

"""The time by which the store decides. Servers that share a store all follow the catalog's clock."""

from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
LATEST = datetime(2299, 1, 1, tzinfo=UTC)  # the engine knows no later year
MICROSECOND = timedelta(microseconds=1)

_behind = timedelta()


def now() -> datetime:
    return datetime.now(UTC) + _behind


def follow(reference: datetime | None) -> None:
    """Go by a clock that has just shown `reference`, or with None by this machine's."""
    global _behind
    _behind = reference - datetime.now(UTC) if reference else timedelta()


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND

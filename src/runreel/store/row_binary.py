"""Values in ClickHouse's RowBinary, which the engine reads several times faster than JSON."""

from datetime import datetime

from runreel.store import clock


def _digits(size: int) -> bytes:
    """As LEB128."""
    return bytes((size,)) if size < 128 else bytes((size & 127 | 128,)) + _digits(size >> 7)


_SHORT = [_digits(size) for size in range(128)]


def string(value: bytes) -> bytes:
    size = len(value)
    return (_SHORT[size] if size < 128 else _digits(size)) + value


def strings(*values: bytes) -> bytes:
    return b"".join(map(string, values))


def uint64(value: int) -> bytes:
    return value.to_bytes(8, "little")


def time(at: datetime) -> bytes:
    """A `DateTime64(6)`."""
    return uint64(clock.microseconds(at))

"""How heavy ingest has been over about the last second."""

import math
import threading
import time
from collections.abc import Callable

HEAVY_BYTES = 4 << 20  # in a second
STRAINED = 0.8  # of the time with a request under way, as with small requests or on a slow machine


class Load:
    """Safe for any thread."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._at = clock, clock()
        self._under_way = 0
        self._bytes = self._share = 0.0
        self._lock = threading.Lock()

    def begin(self, size: int) -> None:
        with self._lock:
            self._advance()
            self._under_way += 1
            self._bytes += size

    def end(self) -> bool:
        """Whether that was the last request under way."""
        with self._lock:
            self._advance()
            self._under_way -= 1
            return not self._under_way

    def is_heavy(self) -> bool:
        with self._lock:
            self._advance()
            return self._bytes > HEAVY_BYTES or self._share > STRAINED

    def _advance(self) -> None:
        now = self._clock()
        left, self._at = math.exp(self._at - now), now
        self._bytes *= left
        self._share = self._share * left + bool(self._under_way) * (1 - left)

"""The engine's answers since its last write, for a store that nothing else writes to.

A query costs the engine some milliseconds however little it reads, and people ask the same again: they
page, go back, and reload a dashboard. An answer is dropped by any write, before that write is acknowledged.
"""

import threading
from collections.abc import Callable

MAX_BYTES = 32 << 20
LARGEST = MAX_BYTES // 8


class Answers:
    """Safe for any thread."""

    def __init__(self) -> None:
        self._kept: dict[str, bytes] = {}
        self._size = 0
        self._lock = threading.Lock()

    def to(self, question: str, ask: Callable[[], bytes]) -> bytes:
        kept = self._kept
        if (answer := kept.get(question)) is None:
            answer = ask()
            size = len(question) + len(answer)
            with self._lock:
                if kept is self._kept and size <= LARGEST:  # else a write has ended meanwhile
                    if self._size + size > MAX_BYTES:
                        kept.clear()
                        self._size = 0
                    kept[question] = answer
                    self._size += size
        return answer

    def forget(self) -> None:
        with self._lock:
            self._kept, self._size = {}, 0

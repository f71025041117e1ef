"""What of a project may be read now. Every read asks, so nothing waits for a purge to be hidden."""

from datetime import datetime, timedelta
from typing import Any, Literal

from msgspec import Struct

from runreel.store import clock
from runreel.store.clock import EPOCH

Reason = Literal["content_expired", "sampled_out", "expired", "erased"]
"""Why a trace is in `removals`. The first two take its content, and the others all of it."""

WHOLE: tuple[Reason, ...] = ("expired", "erased")

UNPURGED = "FROM removals WHERE project = {project:String} AND decided_at > {purged:DateTime64(6, 'UTC')}"
LEAVING = f"SELECT trace_id {UNPURGED} AND reason IN {WHOLE}"
LOSING_CONTENT = f"SELECT trace_id {UNPURGED}"
PAST_METADATA = (
    "(received_at <= {metadata_cutoff:DateTime64(6, 'UTC')} AND trace_id NOT IN {held:Array(String)})"
)
PAST_CONTENT = (
    "(received_at <= {content_cutoff:DateTime64(6, 'UTC')} AND trace_id NOT IN {content_held:Array(String)})"
)
_AFTER = "received_at > {{{}:DateTime64(6, 'UTC')}}"


class Terms(Struct, frozen=True):
    content: timedelta = timedelta(days=100_000)
    metadata: timedelta = timedelta(days=100_000)
    held: frozenset[str] = frozenset()
    content_held: frozenset[str] = frozenset()
    """The held traces whose content had not expired before their hold."""


class Horizon:
    def __init__(self, project: str, terms: Terms, purged: datetime | None = None) -> None:
        """Removals that were decided after `purged` may still be on disk. With None there are none."""
        now = clock.now()
        self.terms = terms
        self._project, self._purged = project, purged
        self._content_cutoff = _cutoff(now, terms.content)
        self._metadata_cutoff = _cutoff(now, terms.metadata)

    @property
    def parameters(self) -> dict[str, Any]:
        return {
            "project": self._project,
            "content_cutoff": self._content_cutoff,
            "metadata_cutoff": self._metadata_cutoff,
            "held": sorted(self.terms.held),
            "content_held": sorted(self.terms.content_held),
            "purged": self._purged or EPOCH,
        }

    @property
    def runs(self) -> str:
        """A condition on `runs`."""
        current = f"NOT {PAST_METADATA}" if self.terms.held else _AFTER.format("metadata_cutoff")
        return current + (f" AND trace_id NOT IN ({LEAVING})" if self._purged else "")

    @property
    def texts(self) -> str:
        """A condition on `run_texts`."""
        current = f"NOT {PAST_CONTENT}" if self.terms.content_held else _AFTER.format("content_cutoff")
        return current + (f" AND trace_id NOT IN ({LOSING_CONTENT})" if self._purged else "")

    def has_expired(self, trace_id: str, received_at: datetime) -> bool:
        return received_at <= self._metadata_cutoff and trace_id not in self.terms.held

    def content_has_expired(self, trace_id: str, received_at: datetime) -> bool:
        return received_at <= self._content_cutoff and trace_id not in self.terms.content_held


def _cutoff(now: datetime, term: timedelta) -> datetime:
    """A term of days ends on a whole minute, so that a query is the same for that long."""
    cutoff = max(now - term, EPOCH)
    return cutoff.replace(second=0, microsecond=0) if term.days else cutoff

"""Hand a queue's runs to reviewers, each run to one of them at a time, whichever queues it is in."""

import secrets
from datetime import UTC, datetime, time, timedelta

from msgspec.structs import replace

from runreel.client import NewScore
from runreel.client.queues import NewQueue, Queue, Turn
from runreel.client.webhooks import checked_name
from runreel.model import RunreelError, Score
from runreel.server.auth import Caller
from runreel.server.context import CONTENT_FILTERS, Services
from runreel.server.filters import kept_filter
from runreel.server.scoring import add_score, signed
from runreel.store import picking
from runreel.store.catalog import NotFound, now, queues
from runreel.store.catalog.audit import Actor
from runreel.store.catalog.queues import Mark
from runreel.store.filters import in_utc

HOLD = timedelta(minutes=30)
WEEK = timedelta(days=7)
SECOND_OPINION = timedelta(days=365)  # how long a run stays out of a queue whose filter it still fits
CANDIDATES = 20


class Desk:
    """A project's queues, as one caller works them."""

    def __init__(self, services: Services, project: str, caller: Caller, name: str | None = None) -> None:
        """`name` tells apart callers who are not signed in. One who gives none is a new reviewer."""
        self._services, self._project, self._caller = services, project, caller
        self._store, self._catalog = services.store, services.catalog
        self.name = caller.user or name or secrets.token_hex(8)
        self._reviewer = caller.user or f"{caller.name}/{self.name}"

    def every(self) -> list[Queue]:
        return [self.counted(queue) for queue in self._readable()]

    def named(self, name: str) -> Queue:
        found = {queue.name: queue for queue in self._readable()}
        if name not in found:
            raise NotFound(f"There is no queue {name!r}. The project has: {', '.join(found) or 'none'}.")
        return found[name]

    def put(self, by: Actor, name: str, new: NewQueue) -> Queue:
        if _reads_content(new):
            self._caller.require("content")
        new = replace(new, filter=kept_filter(self._services, self._project, new.filter, timed=True))
        self._store.runs(self._project, new.filter, 1)  # refuses a bad one
        queues.put(self._catalog, by, self._project, checked_name(name), new)
        return self.counted(self.named(name))

    def remove(self, by: Actor, name: str) -> Queue:
        queue = self.named(name)
        queues.put(self._catalog, by, self._project, name, None)
        return queue

    def take(self, queue: Queue) -> Turn:
        """The run that the reviewer holds already, if it still waits, or else the next that is free."""
        pool = self._pool(queue)
        own = [m.trace_id for m in self._marks() if (m.state, m.reviewer) == ("held", self._reviewer)]
        own = [id for id in own if pool.only is None or id in pool.only]
        found = own and self._pick(queue, replace(pool, only=own))
        while True:
            with self._catalog.write(keep_cache=True):
                closed = self._closed(queue)
                if free := next((id for id in found if id not in closed), None):
                    hold = Mark(queue.name, free, "held", self._reviewer, now() + HOLD)
                    queues.mark(self._catalog, self._project, hold)
                    return Turn(reviewer=self.name, trace_id=free, until=hold.until)
            if not (found := self._pick(queue, replace(pool, but=list(closed)))):
                return Turn(reviewer=self.name)

    def finish(self, queue: Queue, id: str, new: NewScore | None) -> Score | None:
        """Give a run its verdict or, with None, leave it to others."""
        run, score = self._store.run(self._project, id), None
        mark = Mark(queue.name, run.trace_id, "skipped", self._reviewer, now() + WEEK)
        if new:
            if new.kind != "human" or not new.label:
                raise RunreelError("A review needs a person's verdict. Choose one, or skip the run.")
            score = add_score(self._services, self._project, run, signed(new, self._caller))
            # The verdict itself keeps the run out, but lists may lag behind it.
            mark = replace(
                mark, state="done", until=now() + (SECOND_OPINION if queue.filter.verdict else HOLD)
            )
        queues.mark(self._catalog, self._project, mark)
        return score

    def _readable(self) -> list[Queue]:
        found = queues.every(self._catalog, self._project)
        return [queue for queue in found if self._caller.may("content") or not _reads_content(queue)]

    def _marks(self) -> list[Mark]:
        return queues.marks(self._catalog, self._project)

    def _closed(self, queue: Queue) -> set[str]:
        """The runs that are not for this reviewer now."""
        return {
            mark.trace_id
            for mark in self._marks()
            if (mark.state == "held" and mark.reviewer != self._reviewer)
            or (mark.state == "skipped" and (mark.reviewer, mark.queue) == (self._reviewer, queue.name))
            or _settles(mark, queue)
        }

    def counted(self, queue: Queue) -> Queue:
        pool = replace(self._pool(queue), but=[m.trace_id for m in self._marks() if _settles(m, queue)])
        return replace(
            queue, waiting=picking.size(self._store, self._project, pool), drawn=list(pool.only or ())
        )

    def _pick(self, queue: Queue, pool: picking.Pool) -> list[str]:
        return picking.pick(self._store, self._project, pool, CANDIDATES, at_random=queue.sample < 1)

    def _pool(self, queue: Queue) -> picking.Pool:
        pool = picking.Pool(filter=queue.filter, salt=queue.name, share=queue.sample)
        return replace(pool, only=self._handful(queue, pool, queue.weekly)) if queue.weekly else pool

    def _handful(self, queue: Queue, pool: picking.Pool, size: int) -> list[str]:
        """Drawn at the week's first look, and filled up later if there were too few runs."""

        def drawn() -> list[str]:
            return [m.trace_id for m in self._marks() if (m.state, m.queue) == ("drawn", queue.name)]

        if len(have := drawn()) >= size:
            return have
        today = now().date()
        monday = datetime.combine(today - timedelta(days=today.weekday()), time(), UTC)
        since = max(now() - WEEK, in_utc(queue.filter.since or monday - WEEK))
        recent = replace(pool, filter=replace(queue.filter, since=since), but=have)
        if more := picking.pick(self._store, self._project, recent, size, at_random=True):
            with self._catalog.write(keep_cache=True):
                have = drawn()
                for id in [id for id in more if id not in have][: size - len(have)]:
                    queues.mark(
                        self._catalog, self._project, Mark(queue.name, id, "drawn", "", monday + WEEK)
                    )
        return drawn()


def _settles(mark: Mark, queue: Queue) -> bool:
    """A queue that asks for a verdict wants runs that were reviewed elsewhere."""
    return mark.state == "done" and (mark.queue == queue.name or not queue.filter.verdict)


def _reads_content(queue: NewQueue) -> bool:
    return any(getattr(queue.filter, name) for name in CONTENT_FILTERS)

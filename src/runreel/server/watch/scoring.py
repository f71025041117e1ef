"""One rule's work: sample the runs that arrive, and score them within the budget.

A paid call is charged before it is made, so a crash cannot overspend. Scores are stored before their
runs leave the queue, and a run that has the evaluator's score is passed over, so none is lost or doubled.
"""

import hashlib
import threading
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import Self

from runreel.client import Trace
from runreel.client.monitoring import Fate, Rule, Spending
from runreel.evals.background import Reply, Request, Scorer
from runreel.model import RunreelError, Score
from runreel.server.context import Services
from runreel.server.following import follow
from runreel.server.pacing import give_way
from runreel.server.watch.options import home
from runreel.server.watch.rules import check_evaluator, refusal, today
from runreel.store import Unavailable, feed, picking
from runreel.store.catalog import now, rules

AT_ONCE = 200
READ_AT_ONCE = 40
COMMIT_EVERY = 1.0  # seconds
BUSY_TURN = 0.2  # the same, while ingest is heavy
IDLE = 300.0  # seconds after which the evaluator's process ends
AWAIT_ROOT = timedelta(minutes=2)
POSTPONED = timedelta(seconds=20)
LONGEST_DELAY = rules.REMEMBERED - timedelta(days=1)


def is_sampled(trace_id: str, share: float) -> bool:
    """By the id alone, so that rules with one share score the same runs."""
    return int.from_bytes(hashlib.sha256(f"rule {trace_id}".encode()).digest()[:6]) < share * 2**48


class Worker:
    def __init__(self, services: Services, project: str, name: str, stopping: threading.Event) -> None:
        self._services, self._project, self._name, self._stopping = services, project, name, stopping
        self._ledger = rules.Ledger(services.catalog, project, name)
        self._scorer: Scorer | None = None
        self._used_at = time.monotonic()
        self._free = False

    def step(self) -> bool:
        """Take in new runs, score some, and give way to ingest. False if there was nothing to do."""
        began, every = time.monotonic(), rules.every(self._services.catalog, self._project)
        if not (rule := every.get(self._name)) or rule.paused:
            return False
        if self._scorer and (self._scorer.written != rule.evaluator or began - self._used_at > IDLE):
            self.__exit__()
        self._take_in(rule)
        judging = 0.0
        if tasks := self._ledger.due(AT_ONCE):
            if refusal(rule, self._ledger.spending(today())):
                self._ledger.turn(["waiting"], "over_budget")
            else:
                judging = self._score(rule, tasks)
            self._used_at = time.monotonic()
        sharing = sum(not other.paused for other in every.values())
        give_way(self._services.store, self._stopping, (time.monotonic() - began - judging) * sharing)
        return bool(tasks)

    def _take_in(self, rule: Rule) -> None:
        services, earliest = self._services, max(rule.since, now() - LONGEST_DELAY)
        for batch in follow(services, rules.cursor_of(rule.name), self._stopping, projects=[self._project]):
            ids = [r.trace_id for r in batch.runs if r.received_at >= earliest and not r.is_history]
            ids = [id for id in ids if is_sampled(id, rule.sample)]
            chosen = feed.matching(services.store, self._project, ids, rule.filter) if ids else set()
            with services.catalog.write(keep_cache=True):
                self._ledger.add(chosen)
                batch.done()

    def _score(self, rule: Rule, tasks: list[rules.Task]) -> float:
        """Up to the first call that costs money, or for a turn. Gives the seconds spent awaiting a judge."""
        store, day, began, judging = self._services.store, today(), time.monotonic(), 0.0
        spent = self._ledger.spending(day)
        fates: dict[str, tuple[Fate, str | None]] = {}
        scores: list[Score] = []
        for task, trace in self._read(tasks):
            if isinstance(reply := self._prepare(rule, task, trace), Request):
                if not self._free:
                    self._ledger.set_spending(day, _charged(spent, spent.dearest))
                self._scorer, asked_at = self._scorer or Scorer(rule.evaluator, home()), time.monotonic()
                reply = self._scorer.score(reply, self._stopping)
                judging += 0 if self._free else time.monotonic() - asked_at
                self._free = reply.free
            fates[task.trace_id] = reply.fate, reply.error and reply.error.replace("\0", "\ufffd")
            scores += [reply.score] if reply.score else []
            if reply.called:
                spent = _charged(spent, spent.dearest if reply.fate == "waiting" else reply.cost)
            paid = reply.called and not reply.free
            late = time.monotonic() - began > (BUSY_TURN if store.is_busy() else COMMIT_EVERY)
            if paid or late or refusal(rule, spent) or self._stopping.is_set():
                break
        try:
            if scores:
                store.add(self._project, scores).result()
        except Unavailable:
            raise
        except RunreelError as error:
            fates |= {score.trace_id: ("error", str(error)) for score in scores}
        with self._services.catalog.write(keep_cache=True):
            self._ledger.set_spending(day, spent)
            self._ledger.settle(fates, POSTPONED)
        return judging

    def _read(self, tasks: list[rules.Task]) -> Iterator[tuple[rules.Task, Trace | Reply]]:
        """Many at a time for plain code. A judge's run is read just before it is sent, and is never stale."""
        store = self._services.store
        while tasks:
            many = READ_AT_ONCE if self._free else 1
            some, tasks = {task.trace_id: task for task in tasks[:many]}, tasks[many:]
            try:
                for trace in picking.traces(store, self._project, list(some)):
                    yield some.pop(trace.spans[0].trace_id), trace
                unread = Reply("no_content")
            except Unavailable:
                unread = Reply("waiting")
            except RunreelError as error:
                unread = Reply("error", error=str(error))
                if many > 1:  # read them singly, to tell which is damaged
                    self._free, tasks = False, list(some.values())
                    continue
            yield from ((task, unread) for task in some.values())

    def _prepare(self, rule: Rule, task: rules.Task, trace: Trace | Reply) -> Request | Reply:
        """What to give the evaluator, or why to give it nothing."""
        if isinstance(trace, Reply):
            return trace
        if trace.content != "kept":
            return Reply("no_content")
        if all(span.parent_span_id for span in trace.spans) and now() - task.changed_at < AWAIT_ROOT:
            return Reply("waiting")
        try:
            if not self._scorer:
                check_evaluator(rule.evaluator)
        except RunreelError as error:
            return Reply("error", error=str(error))
        return Request(trace, self._services.store.pricing)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._scorer:
            self._scorer.close()
        self._scorer, self._free = None, False


def _charged(spent: Spending, cost: float | None) -> Spending:
    known = cost or 0.0
    return Spending(
        spent.calls + 1, spent.cost + known, max(spent.dearest, known), spent.unpriced + (cost is None)
    )

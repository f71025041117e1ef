"""Notice a model that changed under its name, and a prompt whose text changed under its version.

Each alert remembers the variants that it has seen, beginning with the runs from before it was made. Only one
that it does not know is news, so a provider may alternate between two revisions in silence.
"""

import hashlib
import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, NamedTuple

from runreel.client.monitoring import Alert
from runreel.model import Run
from runreel.server.context import Services
from runreel.server.following import follow
from runreel.server.pacing import give_way
from runreel.store import feed, picking
from runreel.store.catalog import Catalog, alerts, cursors
from runreel.store.catalog.outbox import Message

REMEMBERED = timedelta(days=30)
MOST_VARIANTS = 10
"""A name with more is not fixed by anyone, such as a router's, and so has no news."""
READ_OF_A_KIND = 20
TURN = 5.0  # seconds
_HASH = re.compile(r"[0-9a-f]{12}")


class Subject(NamedTuple):
    """A provider and a requested model, or an application, a prompt and its version."""

    scope: str
    name: str
    version: str = ""


def check(services: Services, project: str, alert: Alert, stopping: threading.Event) -> None:
    catalog, cursor = services.catalog, alerts.cursor_of(alert)
    if cursors.place(catalog, project, cursor) == feed.Place():
        cursors.move(catalog, project, cursor, feed.Place.at(alert.created_at - REMEMBERED))
    of_models = alert.on == "model_changed"
    deadline = (began := time.monotonic()) + TURN
    for batch in follow(services, cursor, stopping, projects=[project]):
        chosen = feed.matching(services.store, project, [run.trace_id for run in batch.runs], alert.filter)
        worth = _worth_reading([run for run in batch.runs if run.trace_id in chosen], of_models)
        seen = [
            (worth[run.trace_id], _models(run) if of_models else _prompts(run))
            for run in picking.read_runs(services.store, project, list(worth))
        ]
        with catalog.write(keep_cache=True):
            for changed, found in seen:
                for subject, variants in found.items():
                    _note(catalog, project, alert, changed, subject, variants)
            batch.done()
        give_way(services.store, stopping, time.monotonic() - began)
        began = time.monotonic()
        if began > deadline:  # the other alerts are due
            return


def _worth_reading(runs: list[feed.Changed], of_models: bool) -> dict[str, feed.Changed]:
    """Of runs that look alike, the first and the last; where a version is no hash, some between them too."""
    kinds: dict[str, list[feed.Changed]] = defaultdict(list)
    for run in sorted(runs, key=_order):
        if of_models and run.models:
            kinds[repr((run.providers, run.requested_models, run.models))].append(run)
        elif not of_models and run.prompt_names:
            kinds[repr((run.app, run.release, run.prompt_names, run.prompt_versions))].append(run)
    picked: dict[str, feed.Changed] = {}
    for alike in kinds.values():
        sure = of_models or all(map(_HASH.fullmatch, alike[0].prompt_versions))
        stride = -(-len(alike) // (1 if sure and len(alike) > READ_OF_A_KIND else READ_OF_A_KIND))
        picked |= {run.trace_id: run for run in [*alike[::stride], alike[-1]]}
    return {run.trace_id: run for run in sorted(picked.values(), key=_order)}


def _order(run: feed.Changed) -> tuple[Any, ...]:
    return run.received_at, run.started_at


def _models(run: Run) -> dict[Subject, set[str]]:
    found = defaultdict(set)
    for call in run.model_calls:
        if call.requested_model and call.resolved_model and not call.error:
            found[Subject(call.provider or "", call.requested_model)].add(call.resolved_model)
    return found


def _prompts(run: Run) -> dict[Subject, set[str]]:
    found = defaultdict(set)
    for prompt in (prompt for call in run.model_calls for prompt in call.prompts):
        text = (prompt.template or "").replace("\r\n", "\n").encode(errors="replace")
        if (prompt.sha256 or text) and prompt.version != "unknown":
            checksum = prompt.sha256 or hashlib.sha256(text).hexdigest()
            found[Subject(run.app or "", prompt.name, prompt.version)].add(checksum)
    return found


def _note(
    catalog: Catalog, project: str, alert: Alert, run: feed.Changed, subject: Subject, variants: set[str]
) -> None:
    stored = alerts.variants(catalog, alert, subject)
    by_age = sorted(stored, key=stored.__getitem__)
    # After a long silence, the last variant is still what a new one is compared with.
    known = {v: stored[v] for v in by_age if run.received_at - stored[v] < REMEMBERED or v == by_age[-1]}
    if 0 < len(known) < MOST_VARIANTS and run.received_at >= alert.created_at and not run.is_history:
        for message in _news(project, alert, run, subject, list(known), variants):
            alerts.announce(catalog, project, alert, message)
    known |= {variant: max(run.received_at, known.get(variant, run.received_at)) for variant in variants}
    latest = sorted(known, key=known.__getitem__)[-2 * MOST_VARIANTS :]
    alerts.set_variants(catalog, alert, subject, {variant: known[variant] for variant in latest})


def _news(
    project: str, alert: Alert, run: feed.Changed, subject: Subject, known: list[str], variants: set[str]
) -> Iterator[Message]:
    for new in sorted(variants.difference(known)):
        if alert.on == "model_changed":
            text = f"The model {subject.name} now answers as {new}. It was {known[-1]}."
            data = {"provider": subject.scope, "requested_model": subject.name}
        else:
            text = f"The prompt {subject.name} has a new text, and its version is still {subject.version}."
            data = {"prompt": subject.name, "version": subject.version}
        where = {"app": run.app, "release": run.release, "trace_id": run.trace_id}
        yield Message(
            event=alert.on.replace("_", "."),
            key=f"{alert.id} {subject} {new} {run.trace_id}",
            text=f"[{project}] {alert.name}: {text}",
            data={"alert": alert.name, **data, "before": known[-1], "after": new, **where},
            path=f"/runs/{run.trace_id}",
        )

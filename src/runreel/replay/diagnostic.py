"""Diagnostic replay: the current code and a live model, on a bundle's input, tools and retrievers."""

import threading
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from runreel.conventions import Pricing
from runreel.model import Run, RunreelError, Span
from runreel.model import attributes as names
from runreel.model.run import Source
from runreel.providers import Providers
from runreel.replay.bundle import Bundle
from runreel.replay.comparison import Comparison
from runreel.replay.offline import TIMEOUT, conclude, masker_of
from runreel.replay.process import Child
from runreel.replay.protocol import Abandoned, Asked, Denied, Failed, Finished, Job, LiveCall, Message, Noted
from runreel.replay.recordings import Recorded
from runreel.replay.relay import Relay
from runreel.replay.report import Report


@dataclass(frozen=True)
class Trial:
    report: Report
    spans: list[Span]
    """Masked, and linked to the source run. After a miss, as far as the application got."""
    run: Run | None
    unmasked: list[Span]


class Diagnostic:
    """One import of the application, for any number of bundles in turn.

    `live` names the tools and retrievers that run for real, and `allow_hosted` the provider's own tools
    that it may run. `model` replaces the application's choice, at a provider with the same API.
    """

    def __init__(
        self,
        folder: Path | str | None = None,
        live: Collection[str] = (),
        *,
        model: str | None = None,
        allow_hosted: Collection[str] = (),
    ) -> None:
        self._folder = Path(folder or Path.cwd()).resolve()
        self._live = [live] if isinstance(live, str) else list(live)
        self._model, self._allow_hosted = model, allow_hosted
        self._masker, self._pricing = masker_of(self._folder), Pricing.from_settings()
        self._providers = Providers.from_settings(self._folder)
        self._child = Child(self._folder, "diagnostic")
        self._live_child: Child | None = None
        self._live_lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._child.close()
        if self._live_child:
            self._live_child.close()

    def run(
        self,
        bundle: Bundle,
        target: str | None = None,
        timeout: float = TIMEOUT,
        *,
        input: Mapping[str, Any] | None = None,
        source: Source = "replay",
    ) -> Trial:
        """Raises `RunreelError` where it cannot decide, such as when the provider cannot be reached."""
        started, recorded = time.monotonic(), Recorded(bundle.spans)
        if input is None:
            recorded.arguments()  # refuses a run without its input
        given = None if input is None else dict(input)
        job = Job(bundle.spans, target, given, diagnostic=True, live=self._live, source=source)
        comparison = Comparison(recorded, self._masker, "diagnostic", self._pricing, self._live)
        aside: list[Message] = []
        relay = Relay(
            self._child.answer,
            self._providers,
            [
                str(span.attributes[names.URL])
                for span in bundle.spans
                if names.WIRE_FORMAT in span.attributes and names.URL in span.attributes
            ],
            self._model,
            self._allow_hosted,
            lambda call: self._run_live(job, call, timeout, aside),
        )
        unmasked: list[Span] = []
        try:
            for message in self._child.run(job, timeout):
                match message:
                    case Asked():
                        relay.start(message)
                    case Abandoned(id):
                        relay.abandon(id)
                    case Finished(spans):
                        unmasked = spans
                comparison.follow(message)
        finally:
            relay.close()
        if relay.errors:
            raise RunreelError(comparison.mask(relay.errors[0]))
        for message in aside:
            comparison.follow(message)
        report = conclude(comparison, self._child, target or recorded.entrypoint, started)
        return self._trial(report, unmasked, comparison.run, source)

    def _trial(self, report: Report, unmasked: list[Span], run: Run | None, source: Source) -> Trial:
        report.reproduced = bool(report.levels and report.levels.reproduced and not report.misses)
        report.unused = [
            call
            for call in report.unused
            if call.kind != "model" and call.text.partition("(")[0] not in self._live
        ]
        report.differences = [d for d in report.differences if d.what in ("error", "prompt")]
        called = {span.name for span in unmasked}
        report.notes += [
            f"{name} was allowed to run live, and nothing of that name was called."
            for name in self._live
            if name not in called
        ]
        if self._child.shared:
            report.notes.append(
                "The application starts threads at import, so it kept its state from earlier runs."
            )
        spans = report.traces[0] if report.traces else []
        for span in spans:
            if names.SOURCE in span.attributes:
                span.attributes[names.SOURCE] = source
        if run:
            run.source, report.cost, report.currency = source, run.cost.model, run.cost.currency
        return Trial(report, spans, run, unmasked)

    def _run_live(self, job: Job, call: LiveCall, timeout: float, aside: list[Message]) -> list[Span]:
        if call.call.name not in self._live:
            raise RunreelError(f"The application asked to run {call.call.name}, which is not allowed.")
        with self._live_lock:
            self._live_child = self._live_child or Child(self._folder, "live")
            spans: list[Span] = []
            for message in self._live_child.run(
                Job(job.spans, job.target, live=job.live, call=call), timeout
            ):
                match message:
                    case Failed(reason):
                        raise RunreelError(reason)
                    case Denied():
                        aside.append(message)
                    case Finished():
                        spans = message.spans
            aside.append(Noted(f"{call.call.name} ran for real."))
            return spans

"""A bundle: one run, packed so that it can be run again anywhere.

It holds the run's masked spans, logs and scores as they were sent. The run and its recordings are derived
from them, so a better reader applies to old bundles too.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from runreel.model import LogRecord, Run, RunreelError, Score, Span
from runreel.replay.archive import Refused, checksum, read_archive, write_archive
from runreel.replay.manifest import Artifact, Manifest, describe

if TYPE_CHECKING:
    from runreel.conventions import Pricing


@dataclass(frozen=True)
class Bundle:
    manifest: Manifest
    spans: list[Span]
    logs: list[LogRecord]
    scores: list[Score]

    @classmethod
    def pack(
        cls, spans: Iterable[Span], logs: Iterable[LogRecord] = (), scores: Iterable[Score] = ()
    ) -> "Bundle":
        """Bundle the masked spans of one run."""
        from runreel.conventions import Pricing

        spans = sorted({(s.trace_id, s.span_id): s for s in spans}.values(), key=lambda span: span.start_ns)
        logs, scores = list(logs), list(scores)
        if (traces := len({span.trace_id for span in spans})) != 1:
            raise RunreelError(f"A bundle holds the spans of one run, and these are of {traces}.")
        run = _run(spans, logs, scores, Pricing(builtin=False))
        return cls(describe(run, _listing(_artifacts(spans, logs, scores))), spans, logs, scores)

    @classmethod
    def read(cls, path: Path | str) -> "Bundle":
        """Read and verify a bundle, or raise `RunreelError` with the reason for refusing it."""
        try:
            manifest, artifacts = read_archive(Path(path))
            spans = msgspec.json.decode(artifacts.get("spans", b"[]"), type=list[Span])
            logs = msgspec.json.decode(artifacts.get("logs", b"[]"), type=list[LogRecord])
            scores = msgspec.json.decode(artifacts.get("scores", b"[]"), type=list[Score])
        except Refused as reason:
            raise RunreelError(f"{path} {reason}") from None
        except (ValueError, RecursionError) as error:
            raise RunreelError(f"{path} has an invalid artifact: {error}.") from None
        if not spans:
            raise RunreelError(f"{path} holds no spans. Bundle the run again.")
        return cls(manifest, spans, logs, scores)

    def write(self, path: Path | str) -> None:
        artifacts = _artifacts(self.spans, self.logs, self.scores)
        manifest = msgspec.structs.replace(self.manifest, artifacts=_listing(artifacts))
        write_archive(Path(path), manifest, artifacts)

    @cached_property
    def run(self) -> Run:
        """At the published prices."""
        return self.priced(None)

    def priced(self, pricing: "Pricing | None") -> Run:
        return _run(self.spans, self.logs, self.scores, pricing)


def _run(spans: list[Span], logs: list[LogRecord], scores: list[Score], pricing: "Pricing | None") -> Run:
    from runreel.conventions import build_run

    run = build_run(spans, logs, pricing)
    run.scores = list({score.id: score for score in (*run.scores, *scores)}.values())
    return run


def _artifacts(spans: list[Span], logs: list[LogRecord], scores: list[Score]) -> dict[str, bytes]:
    parts = {"spans": spans, "logs": logs, "scores": scores}
    return {role: msgspec.json.encode(items) for role, items in parts.items() if items}


def _listing(artifacts: dict[str, bytes]) -> list[Artifact]:
    return [Artifact(role, checksum(content), len(content)) for role, content in artifacts.items()]

"""Diagnose stored runs, beside the project's similar good runs."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from runreel import settings
from runreel.client import RunFilter, RunPage
from runreel.diagnose import Diagnosis, Finding, Options, explain, findings_of, similar_good_ids
from runreel.model import Run, RunreelError
from runreel.store import Store, picking

LARGEST_COMPARED = 200
"""Steps. Reading six larger runs would cost more than what they add."""


class Explainer:
    """It reads each good run once, so keep one for a batch of runs and no longer."""

    def __init__(self, store: Store, project: str, owners: Mapping[str, str] | None = None) -> None:
        self._store, self._project = store, project
        options = settings.section("diagnose", Options)
        self._options = replace(options, owners={**options.owners, **(owners or {})})
        self._lists: dict[str, RunPage] = {}
        self._runs: dict[str, Run] = {}

    def diagnosis(self, run: Run, expected: str | None = None) -> Diagnosis:
        return explain(run, expected=expected, good=partial(self._good, run), options=self._options)

    def findings(self, run: Run) -> list[Finding]:
        return findings_of(run, good=partial(self._good, run), options=self._options)

    def _good(self, run: Run) -> list[Run]:
        ids = similar_good_ids(run, self._list)
        with suppress(RunreelError):  # one that cannot be read must not hide the run that can
            for good in picking.read_runs(
                self._store, self._project, [id for id in ids if id not in self._runs]
            ):
                self._runs[good.trace_id] = good
        return [self._runs[id] for id in ids if id in self._runs]

    def _list(self, wanted: RunFilter, limit: int) -> RunPage:
        if (key := repr(wanted)) not in self._lists:
            listed = self._store.runs(self._project, wanted, limit).runs
            self._lists[key] = RunPage([other for other in listed if other.spans <= LARGEST_COMPARED])
        return self._lists[key]

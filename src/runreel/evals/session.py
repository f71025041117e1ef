"""One eval from start to end: run the suite, compare it with its baseline, and fill the report."""

import time
import uuid
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from runreel.conventions import Pricing
from runreel.evals.cases.case import digest
from runreel.evals.gate import stored
from runreel.evals.gate.comparison import Comparison, Rules, settle
from runreel.evals.gate.drift import model_changes
from runreel.evals.gate.overrides import Overrides, Request
from runreel.evals.gate.verdict import decide
from runreel.evals.git import Repository
from runreel.evals.reports.notes import notes_on
from runreel.evals.reports.report import CaseResult, EvaluatorVersion, Report, Side, Trial, read_report
from runreel.evals.reports.summary import fill_cases, fill_side
from runreel.evals.runner.budget import OverBudget
from runreel.evals.runner.journal import Journal
from runreel.evals.runner.publishing import Publisher
from runreel.evals.runner.runner import Progress, Runner, Task
from runreel.evals.runner.sides import Version, checked_out, working_tree
from runreel.evals.runner.trials import Masking
from runreel.evals.scoring_plan import evaluators_by_case
from runreel.evals.suite import Suite
from runreel.masking import Masker
from runreel.model import RunreelError
from runreel.replay.phrases import count, some


@dataclass(frozen=True, kw_only=True)
class Options:
    baseline: str | None = None
    """A git ref, or the path of a report."""
    compare: bool = False
    """Also run the suite's variants."""
    override: Request | None = None
    resume: bool = False
    bundles: Path | None = None
    publish: bool = True
    server: str | None = None
    verbose: bool = False
    progress: Progress | None = None


def run_suite(suite: Suite, options: Options | None = None) -> Report:
    """Raises `RunreelError` where nothing could be run."""
    if not suite.cases:
        raise RunreelError(
            f"{suite.path} has no cases, so nothing ran. Add some, or `runreel promote` a run."
        )
    with ExitStack() as stack:
        return _Session(suite, options or Options(), stack).run()


class _Session:
    def __init__(self, suite: Suite, options: Options, stack: ExitStack) -> None:
        self.suite, self.options, self.stack = suite, options, stack
        self.started = time.monotonic()
        self.candidate = working_tree(suite)
        self.baseline: Version | None = None
        self.variants = [
            working_tree(suite, *item) for item in suite.settings.variants.items() if options.compare
        ]
        if options.compare and not self.variants:
            raise RunreelError(f"{suite.path} has no `variants` to compare.")
        for id, path in suite.bundles.items():
            if not path.is_file():
                raise RunreelError(
                    f"{suite.places[id]}: the bundle {path} is missing. Commit it with the case."
                )
        self.evaluators = evaluators_by_case(suite)
        self.masker, self.pricing = Masker.from_settings(), Pricing.from_settings()
        self.repository = Repository.around(self.candidate.folder)
        self.code = self.repository.code() if self.repository else _code_outside_git(self.candidate.folder)
        self.report = self._blank_report()
        self.axes = {evaluator.name: evaluator.axis for evaluator in self.report.evaluators}
        self.overrides = Overrides(suite.path, self.repository, self.code, options.override)
        known = list(dict.fromkeys([*self.axes.values(), "cost", "latency"]))
        known += [e.name for e in self.report.evaluators if e.uncalibrated]
        if unknown := [axis for axis in self.overrides.asked if axis not in known]:
            raise RunreelError(
                f"There is no axis {unknown[0]!r} to override. This suite has {', '.join(known)}."
            )
        self.advisory = {
            e.name
            for e in self.report.evaluators
            if e.uncalibrated and not self.overrides.trusts(e.name, e.version)
        }

    def run(self) -> Report:
        report, options, stopped = self.report, self.options, None
        if options.baseline is not None:
            self._prepare_baseline(options.baseline)
        runner = self._start_runner()
        comparison = Comparison()
        try:
            runner.run([t for n in range(self.suite.settings.repeats) for t in self._tasks(report.cases, n)])
            compared = [case for case in report.cases if case.baseline]
            if _any_served(c.baseline for c in compared) and _any_served(c.candidate for c in compared):
                rules = Rules(self.axes, self.suite.limits, self.baseline is None, self.advisory)
                comparison = settle(compared, rules, lambda cases: runner.run(self._tasks(cases)))
        except OverBudget as reason:
            stopped = f"{reason} {runner.done} of {runner.planned} calls are done; go on with --resume."
        self._conclude(runner, comparison, stopped)
        runner.journal.close(complete=stopped is None)
        return report

    def _blank_report(self) -> Report:
        mask, repository = Masking(self.masker).value, self.repository
        distinct = {e.name: e for evaluators in self.evaluators.values() for e in reversed(evaluators)}
        ordered = sorted(distinct.values(), key=lambda e: (e.axis != "quality", e.axis, e.name))
        return Report(
            id=uuid.uuid4().hex,
            suite=self.suite.name,
            created_at=datetime.now(UTC),
            currency=self.pricing.currency,
            candidate=Side(
                name=self.candidate.name,
                commit=repository.commit() if repository else None,
                dirty=bool(repository and repository.is_dirty()),
            ),
            evaluators=[
                EvaluatorVersion(e.name, e.version, e.axis, e.kind, e.uncalibrated()) for e in ordered
            ],
            cases=[
                CaseResult(
                    id=case.id,
                    input=mask(case.input),
                    expected=mask(case.expected),
                    tags=case.tags,
                    kind=case.kind,
                    cause=case.cause,
                    fingerprint=case.fingerprint,
                    versions={evaluator.name: evaluator.version for evaluator in self.evaluators[case.id]},
                    variants={variant.name: [] for variant in self.variants},
                )
                for case in self.suite.cases
            ],
        )

    def _prepare_baseline(self, named: str) -> None:
        report, earlier = self.report, None
        if named.lower().endswith(".json") or (Path(named).is_file() and not self._is_ref(named)):
            old = read_report(Path(named))
            report.baseline = Side(
                name=named, commit=old.candidate.commit, dirty=old.candidate.dirty, stored=True
            )
            earlier = {case.id: case.fingerprint for case in old.cases}
            cases = {case.id: case for case in self.suite.cases}
            if again := stored.adopt(old, report.cases, cases, self.evaluators, Masking(self.masker)):
                report.notes.append(f"The baseline was scored again with today's version of {some(again)}.")
            if old.currency != report.currency:
                for trial in (trial for case in report.cases for trial in case.baseline):
                    trial.cost = None
        else:
            self.baseline = self.stack.enter_context(
                checked_out(self.suite, self.candidate, self.repository, named)
            )
            report.baseline = Side(name=named, commit=self.baseline.commit)
            earlier = self._cases_at_baseline()
        if earlier is not None:
            now = {case.id: case.fingerprint for case in report.cases}
            report.added = [id for id in now if id not in earlier]
            report.removed = [id for id in earlier if id not in now and id not in self.suite.left_out]
            report.edited = [id for id in now if earlier.get(id, now[id]) != now[id]]

    def _is_ref(self, name: str) -> bool:
        return bool(self.repository and self.repository.commit(name))

    def _cases_at_baseline(self) -> dict[str, str] | None:
        assert self.repository and self.baseline and self.baseline.checkout
        # The suite may lie outside the repository, or have been faulty then.
        with suppress(RunreelError, ValueError):
            path = self.baseline.checkout / self.suite.path.resolve().relative_to(self.repository.root)
            if not path.exists():
                return {}
            then = Suite.read(path, missing_ok=True)
            for table in ("gate", "evaluators"):
                if getattr(then.settings, table) != getattr(self.suite.settings, table):
                    self.report.notes.append(
                        f"The suite's `{table}` changed since the baseline; today's applies."
                    )
            return {case.id: case.fingerprint for case in then.cases}
        return None

    def _start_runner(self) -> Runner:
        options = self.options
        runner = Runner(
            suite=self.suite,
            evaluators=self.evaluators,
            masker=self.masker,
            pricing=self.pricing,
            journal=Journal(self.suite.path, options.resume),
            code=self.code,
            publisher=Publisher.find(options.server) if options.publish else None,
            bundles=options.bundles,
            progress=options.progress,
        )
        self.stack.callback(runner.journal.close, complete=False)
        if runner.publisher:
            self.stack.callback(runner.publisher.close)
        runner.start(
            [*filter(None, [self.candidate, self.baseline]), *self.variants], self.stack, options.verbose
        )
        return runner

    def _tasks(self, cases: Sequence[CaseResult], repeat: int | None = None) -> list[Task]:
        """The first pass's `repeat`, or with None a fresh round."""
        tasks = []
        for number, case in enumerate(cases):
            sides: list[tuple[Version, list[Trial]]] = [(self.candidate, case.candidate)]
            sides += [(self.baseline, case.baseline)] if self.baseline else []
            sides += [(v, case.variants[v.name]) for v in self.variants if repeat is not None]
            index = len(case.candidate) if repeat is None else repeat
            # Neither side always goes first, where it would warm a cache for the other.
            for version, trials in sides[:: -1 if (number + index) % 2 else 1]:
                tasks.append(Task(version, case, trials, index, fresh=repeat is None))
        return tasks

    def _conclude(self, runner: Runner, comparison: Comparison, stopped: str | None) -> None:
        report, cases = self.report, self.report.cases
        fill_side(report.candidate, [case.candidate for case in cases], self.axes, self.advisory)
        if report.baseline:
            fill_side(report.baseline, [case.baseline for case in cases], self.axes, self.advisory)
        for variant in self.variants:
            report.variants.append(side := Side(name=variant.name))
            fill_side(side, [case.variants[variant.name] for case in cases], self.axes, self.advisory)
        fill_cases(report, comparison.broken, comparison.fixed)
        report.gate.axes, report.gate.tags = comparison.axes, comparison.tags
        report.notes += self.overrides.apply(report.gate)
        report.model_changes = model_changes(report, self.suite.path)
        decide(report, self.suite.limits, self.advisory, stopped)
        report.calls, report.spent = runner.done, runner.budget.spent
        report.extra_calls = sum(t.fresh for case in cases for t in (*case.candidate, *case.baseline))
        report.notes += notes_on(report, self.suite, self.advisory)
        if self.options.resume:
            report.notes.append(f"{count(runner.resumed, 'result')} came from the interrupted eval.")
        if publisher := runner.publisher:
            publisher.flush()
            if publisher.problem:
                report.notes.append(f"Not all runs and scores reached the server: {publisher.problem}")
        report.seconds = round(time.monotonic() - self.started, 2)
        if publisher:
            publisher.send_report(report)


def _any_served(cases: Iterable[list[Trial]]) -> bool:
    return any(trial.error is None for trials in cases for trial in trials)


def _code_outside_git(folder: Path) -> str:
    sources = [*folder.glob("*.py"), *folder.glob("*/*.py"), *folder.glob("src/*/*.py")]
    return digest(sorted((str(path), path.stat().st_mtime_ns) for path in sources if path.exists()))

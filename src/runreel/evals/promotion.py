"""Turn a run into a case that is masked, and needs no server ever again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import yaml

from runreel.evals.cases.case import FORMAT_VERSION, Case, Kind
from runreel.evals.cases.files import append_cases, can_append
from runreel.evals.evaluators.bad_answer import words
from runreel.evals.sample import as_text
from runreel.evals.selection import verdict_of
from runreel.evals.suite import Suite, case_files, promoted_file
from runreel.masking import Known, Masker
from runreel.model import Run, RunreelError
from runreel.model.score import PASSES
from runreel.replay import Bundle


@dataclass(frozen=True, kw_only=True)
class Wishes:
    """What the person who promotes says about the case."""

    id: str | None = None
    expected: str | None = None
    contains: list[str] = field(default_factory=list)
    excludes: list[str] = field(default_factory=list)
    rubric: str | None = None
    tags: list[str] = field(default_factory=list)
    kind: Kind = "typical"
    cause: str | None = None
    freeze: bool = True


def promote(suite_path: Path, bundles: Sequence[Bundle], wishes: Wishes) -> tuple[Path, list[Case]]:
    """Add the runs to the suite, which is made if need be. Returns the file of cases and the new ones."""
    masker = Masker.from_settings()
    drafts = [_draft(bundle, wishes, masker) for bundle in bundles]
    if not suite_path.exists():
        _create(suite_path, bundles[0].run)
    suite = Suite.read(suite_path, missing_ok=True)
    if wishes.freeze and suite.settings.target and not suite.target().function:
        raise RunreelError(
            f"The target of {suite_path} is no Python function, so its tools cannot be frozen.\n"
            "  If the request is safe to make again and again, add --no-bundle."
        )
    files = [
        path for path in case_files(suite_path, suite.settings) if "*" not in path.name and can_append(path)
    ]
    file = files[-1] if files else promoted_file(suite_path)
    held = {case.source_run for case in suite.cases}
    drafts = list({case.source_run: (case, b) for case, b in drafts if case.source_run not in held}.values())
    taken = set(suite.places)
    for case, _ in drafts:
        if case.id in taken and wishes.id:
            raise RunreelError(f"{suite_path} already has a case {case.id!r}. Choose another --id.")
        case.id = f"run-{case.source_run}" if case.id in taken else case.id
        taken.add(case.id)
    for case, bundle in drafts if wishes.freeze else ():
        name = re.sub(r"[^\w-]+", "_", case.id)[:60]
        if (path := file.parent / "bundles" / f"{name}.reel").exists():
            path = path.with_stem(f"{name}-{bundle.run.trace_id}")
        bundle.write(path)
        case.bundle = path.relative_to(file.parent).as_posix()
    if drafts:
        append_cases(file, [case for case, _ in drafts])
    return file, [case for case, _ in drafts]


def _draft(source: Bundle, wishes: Wishes, masker: Masker) -> tuple[Case, Bundle]:
    """The masking rules are applied again, since they may be stricter than when the run was recorded."""
    known = Known()
    # Scores stay behind: reviewers' names and notes do not belong in a repository.
    bundle = Bundle.pack(masker.spans(source.spans, known), masker.logs(source.logs, known))
    run, is_good = bundle.run, PASSES.get(verdict_of(source.run) or "", False)
    if (given := _input(run)) is None:
        raise RunreelError(f"Run {run.run_id} has no input: its content has expired or was never kept.")
    answer = run.answer if run.output is None else run.output
    expected = masker.value(wishes.expected, known)
    if expected is not None and not is_good and words(expected) == words(as_text(answer)):
        raise RunreelError(
            "The expected answer is the one that this run gave, and no one has judged it correct.\n"
            f"  If it is, say so first: runreel score {run.run_id} --verdict correct"
        )
    checks = {"contains": wishes.contains, "excludes": wishes.excludes}
    causes = [cause for score in source.run.scores for cause in score.causes]
    case = Case(
        id=wishes.id or f"run-{run.run_id[:12]}",
        input=given,
        expected=answer if is_good and expected is None and not wishes.contains else expected,
        rubric=masker.value(wishes.rubric, known),
        evaluators=[{name: masker.value(texts, known)} for name, texts in checks.items() if texts],
        tags=list(dict.fromkeys([*wishes.tags, *filter(None, [run.feature])])),
        kind=wishes.kind,
        cause=wishes.cause or next(reversed(causes), None),
        source_run=run.run_id,
        bad_answer=None if is_good else answer or "",
        added=datetime.now(UTC).date().isoformat(),
        format=FORMAT_VERSION,
    )
    return case, bundle


def _input(run: Run) -> Any:
    if not run.entrypoint or not isinstance(run.input, dict):
        return run.question or run.input
    (only, *others) = run.input.values() or [None]
    return only if isinstance(only, str) and not others else run.input


def _create(path: Path, run: Run) -> None:
    if not run.entrypoint:
        raise RunreelError(
            f"{path} does not exist, and the run names no function. Write the suite with its target."
        )
    cases = "cases.jsonl" if not path.with_name("cases.jsonl").exists() else f"{path.stem}.cases.jsonl"
    suite = {"name": path.stem, "target": run.entrypoint, "cases": cases, "evaluators": ["equals"]}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(suite, allow_unicode=True, sort_keys=False), encoding="utf-8")

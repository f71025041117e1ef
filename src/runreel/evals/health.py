"""Whether a suite is still a good test: its size, duplicates, rubrics, age and mix."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path

from msgspec import Struct

from runreel.evals.cases.case import KINDS, Case, digest
from runreel.evals.git import git
from runreel.evals.likeness import Alike
from runreel.evals.sample import as_text
from runreel.evals.scoring_plan import evaluators_by_case
from runreel.evals.suite import Suite
from runreel.model import RunreelError
from runreel.replay.phrases import count, some

MIX = {"typical": (0.6, 0.7), "edge": (0.2, 0.3), "adversarial": (0.1, 0.1)}
ADVERSARIAL_SLACK = 0.05
STALE_DAYS, QUIET_DAYS = 365, 90


class Share(Struct):
    cases: int
    share: float
    wanted: tuple[float, float]
    ok: bool


class Age(Struct):
    newest_days: int | None
    oldest_days: int | None
    stale: list[str]
    undated: int


class Health(Struct, kw_only=True):
    suite: str
    size: int
    duplicates: list[list[str]]
    without_rubric: list[str]
    without_check: list[str]
    """Cases that say nothing of their own about what is right."""
    missing_bundles: list[str]
    age: Age
    mix: dict[str, Share]
    tags: dict[str, int]
    warnings: list[str] = []


def check(suite: Suite) -> Health:
    cases = suite.cases
    if not cases:
        raise RunreelError(f"{suite.path} has no cases.")
    suite.target()
    evaluators_by_case(suite)
    kinds = Counter(case.kind for case in cases)
    health = Health(
        suite=suite.name,
        size=len(cases),
        duplicates=_duplicates(cases),
        without_rubric=[case.id for case in cases if not case.rubric],
        without_check=[case.id for case in cases if not _says_what_is_right(case)],
        missing_bundles=[id for id, path in suite.bundles.items() if not path.is_file()],
        age=_age(suite),
        mix={kind: _share(kind, kinds[kind], len(cases)) for kind in KINDS},
        tags=dict(Counter(tag for case in cases for tag in case.tags).most_common()),
    )
    health.warnings = list(_warnings(health, suite.limits.drop("quality")))
    return health


def _warnings(health: Health, drop: float) -> Iterator[str]:
    age = health.age
    if 0 < drop < 1 / health.size:
        yield f"One case is {100 / health.size:.1f} points, so any that breaks fails the gate."
    if health.duplicates:
        yield f"Duplicates: {some([' = '.join(group) for group in health.duplicates])}."
    if health.without_check:
        yield f"No expected answer, check or rubric: {some(health.without_check)}."
    if health.missing_bundles:
        yield f"The bundle is missing: {some(health.missing_bundles)}."
    if age.stale:
        yield f"{count(len(age.stale), 'case')} over a year old: {some(age.stale)}."
    if (age.newest_days or 0) > QUIET_DAYS:
        yield f"No case was added in {age.newest_days} days."
    for kind, share in health.mix.items():
        if not share.ok:
            yield f"Too {'few' if share.share < share.wanted[0] else 'many'} {kind} cases."


def _says_what_is_right(case: Case) -> bool:
    stated = (case.expected, case.tools, case.refusal)
    return any(value is not None for value in stated) or bool(
        case.rubric or case.evaluators or case.documents
    )


def _share(kind: str, number: int, size: int) -> Share:
    (low, high), share = MIX[kind], number / size
    slack = ADVERSARIAL_SLACK if low == high else 1e-9
    return Share(number, share, (low, high), low - slack <= share <= high + slack)


def _duplicates(cases: list[Case]) -> list[list[str]]:
    alike, exact, groups = Alike(numbers_matter=True), dict[str, str](), dict[str, list[str]]()
    for case in cases:
        key = digest(case.input)
        exact[key] = first = exact.get(key) or alike.add(case.id, as_text(case.input)) or case.id
        groups.setdefault(first, []).append(case.id)
    return [group for group in groups.values() if len(group) > 1]


def _age(suite: Suite) -> Age:
    """From each case's `added`, or else from the commit that last changed its line."""
    today, days, blamed = datetime.now(UTC).date(), {}, dict[str, list[date]]()
    for case in suite.cases:
        file, _, line = suite.places[case.id].rpartition(", line ")
        with suppress(ValueError, IndexError):
            if not case.added and file not in blamed:
                blamed[file] = _line_dates(suite, file)
            day = (
                date.fromisoformat(case.added[:10])
                if case.added
                else blamed[file][int(line.split(",")[0]) - 1]
            )
            days[case.id] = (today - day).days
    stale = [id for id, age in days.items() if age > STALE_DAYS]
    return Age(
        min(days.values(), default=None),
        max(days.values(), default=None),
        stale,
        len(suite.cases) - len(days),
    )


def _line_dates(suite: Suite, file: str) -> list[date]:
    try:
        lines = git(suite.home, "blame", "--line-porcelain", "--", str(Path(file).resolve())).split("\n")
    except RunreelError:
        return []
    return [
        datetime.fromtimestamp(int(line.split()[1]), UTC).date()
        for line in lines
        if line.startswith("author-time ")
    ]

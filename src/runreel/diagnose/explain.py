"""Put the rules' findings, and the causes that people and judges gave, into one chain."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from runreel.diagnose.answerable import verdict
from runreel.diagnose.findings import OWNERS, Diagnosis, Evidence, Finding
from runreel.diagnose.options import Options
from runreel.diagnose.rules import RULES
from runreel.diagnose.scene import Scene
from runreel.model import Run

Rule = Callable[[Run], Iterable[Finding] | None]
Good = Sequence[Run] | Callable[[], Sequence[Run]]
"""As a function, it is called only for a run that something speaks against."""

MOST_OF_A_RULE = 20
_STARVES = ("retrieval_missing", "tool_failure")
_FOLLOWS = {
    "fallback": ("answer_cut_off", "broken_format", "unsupported_claim", "context_ignored"),
    "argument_differs": ("stale_data", "tool_error", "empty_result"),
    "argument_from_nowhere": ("stale_data", "tool_error", "empty_result"),
    "tool_error": ("iteration_limit",),
    "answer_cut_off": ("unsupported_claim", "false_citation", "application_error"),
    "broken_format": ("application_error",),
    "prompt_changed": ("unsupported_claim", "context_ignored", "broken_format", "tool_not_called"),
    "model_changed": ("unsupported_claim", "context_ignored", "broken_format", "tool_not_called"),
}
"""Rules, and the rules whose findings they bring about."""


def explain(
    run: Run,
    *,
    expected: Any = None,
    good: Good = (),
    options: Options | None = None,
    rules: Sequence[Rule] = (),
) -> Diagnosis:
    """The likely causes of a bad run. `good` are similar good runs; `rules` are the team's own."""
    scene = Scene(run, expected, options or Options())
    findings = _beside(scene, good, rules)
    deciding = [finding for finding in findings if finding.firm] or findings
    answerable, reason = verdict(scene)
    return Diagnosis(
        run_id=run.run_id,
        causes=list(dict.fromkeys(finding.cause for finding in deciding)),
        summary=deciding[0].title if deciding else _no_evidence(scene),
        answerable=answerable,
        answerable_reason=reason,
        findings=findings,
    )


def findings_of(run: Run, *, good: Good = (), options: Options | None = None) -> list[Finding]:
    """What `explain` finds. A healthy run costs far less, since nothing is said of its context."""
    return _beside(Scene(run, None, options or Options()), good, ())


def _beside(scene: Scene, good: Good, rules: Sequence[Rule]) -> list[Finding]:
    if callable(good):
        alone = _findings(scene, rules)
        suspect = alone or any(score.passed is False for score in scene.scores)
        if not (suspect and scene.run.content == "kept" and (good := good())):
            return alone
    scene.compare_with(good)
    return _findings(scene, rules)


def _findings(scene: Scene, rules: Sequence[Rule]) -> list[Finding]:
    found = [finding for rule in rules for finding in rule(scene.run) or ()]
    for rule in RULES:
        found += _one_of_each(islice(rule(scene), MOST_OF_A_RULE))
    findings = _chain([finding for finding in _with_scores(scene, found) if finding.firm or scene.troubled])
    owners = scene.options.owners
    for finding in findings:
        owner = owners.get(f"{finding.cause}.{finding.subject}") or owners.get(finding.cause)
        finding.owner = finding.owner or owner or OWNERS.get(finding.cause)
    return findings


def _one_of_each(findings: Iterable[Finding]) -> Iterable[Finding]:
    """Of each problem its first firm finding, or else its first lead."""
    chosen: dict[tuple[str, str, str], Finding] = {}
    for finding in sorted(findings, key=lambda finding: not finding.firm):
        chosen.setdefault(finding.problem, finding)
    return chosen.values()


def _with_scores(scene: Scene, found: list[Finding]) -> list[Finding]:
    """A person's cause comes first. Where a rule found the same cause, its evidence stands for both."""
    for said in _said(scene):
        same = next((finding for finding in found if finding.cause == said.cause), None)
        if same:
            same.firm = True
            same.evidence += said.evidence
            same.quotes += said.quotes
        if said.origin == "human":
            found = [same or said, *(finding for finding in found if finding is not same)]
        elif not same:
            found.append(said)
    return found


def _said(scene: Scene) -> Iterator[Finding]:
    for score in scene.scores:
        unfaithful = score.axis == "faithfulness" and score.passed is False and not score.causes
        who = f"A reviewer ({score.role})" if score.kind == "human" else f"The evaluator {score.evaluator}"
        for cause in ["generation_ungrounded"] if unfaithful else reversed(score.causes):
            quotes = score.details.get("unsupported")
            yield Finding(
                cause=cause,
                rule="score",
                span_id=score.span_id,
                subject=score.evaluator,
                title=score.explanation or f"{who} gave the cause {cause}.",
                evidence=[Evidence(who, score.explanation or cause, score.span_id)],
                origin="human" if score.kind == "human" else "judge",
                quotes=[quote for quote in quotes if isinstance(quote, str)]
                if isinstance(quotes, list)
                else [],
            )


def _leads_to(first: Finding, second: Finding) -> bool:
    if first is second or first.firm != second.firm:
        return False
    starved = first.cause in _STARVES and second.rule in ("unsupported_claim", "false_citation")
    return starved or second.rule in _FOLLOWS.get(first.rule, ())


def _chain(findings: list[Finding]) -> list[Finding]:
    """Firm findings first, each after what led to it, and otherwise in the order given."""
    ordered: dict[int, Finding] = {}

    def place(finding: Finding) -> None:
        if id(finding) not in ordered:
            for earlier in findings:
                if _leads_to(earlier, finding):
                    place(earlier)
            ordered[id(finding)] = finding

    for finding in sorted(findings, key=lambda finding: not finding.firm):
        place(finding)
    chain = list(ordered.values())
    for finding in chain:
        finding.led_to = [at for at, later in enumerate(chain) if _leads_to(finding, later)]
    return chain


def _no_evidence(scene: Scene) -> str:
    if scene.run.content != "kept":
        return f"No cause can be found: the run's content is {scene.run.content.replace('_', ' ')}."
    return "No evidence of a cause was found."

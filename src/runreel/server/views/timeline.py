"""The rows of a run's timeline."""

import re
from collections import defaultdict
from dataclasses import dataclass

from runreel.client import display
from runreel.diagnose import Diagnosis, Finding
from runreel.model import Chunk, Run, Score, Step
from runreel.model.score import COMPLAINT, DIAGNOSIS
from runreel.server.views.verdicts import Tone, score_tone, words

DEEPEST = 5
THINNEST_BAR = 0.5
LONGEST_GIST = 140
MOST_OPEN = 2
_KINDS = {"retriever": "search", "other": "step"}


@dataclass
class Row:
    node: display.Node
    scores: list[Score]
    findings: list[Finding]
    begins: float
    lasts: float
    """Both as percentages of the run."""
    cost: str
    open: bool = False

    @property
    def step(self) -> Step:
        return self.node.step

    @property
    def depth(self) -> int:
        return min(self.node.depth, DEEPEST)

    @property
    def kind(self) -> str:
        return _KINDS.get(self.step.kind, self.step.kind)

    @property
    def tone(self) -> Tone:
        return "bad" if self.step.error else "warn" if any(finding.firm for finding in self.findings) else ""

    @property
    def badges(self) -> list[tuple[str, Tone]]:
        found: list[tuple[str, Tone]] = [("error", "bad")] if self.step.error else []
        found += [(flag, "warn") for flag in self.node.flags]
        found += [("cut off", "warn") for call in self.node.models if call.finish_reason == "length"]
        found += [(words(finding.cause), "warn") for finding in self.findings if finding.firm]
        found += [(_result(score), score_tone(score)) for score in self.scores[-3:]]
        return list(dict.fromkeys(found))

    @property
    def gist(self) -> str:
        """What the step did, in a few words."""
        said = [self.step.error] if self.step.error else []
        for found in self.node.retrievals:
            reached = sum(chunk.position is not None for chunk in found.chunks)
            said.append(
                f"{len(found.chunks)} found"
                + (f", {reached} reached the model" if found.model_span_id else "")
            )
        for call in self.node.models:
            chosen = call.chosen_tools and f"calls {', '.join(dict.fromkeys(call.chosen_tools))}"
            said.append(chosen or "".join(message.text for message in call.output)[:LONGEST_GIST])
        said += [display.data(call.arguments) for call in self.node.tools if call.arguments]
        return said[0][:LONGEST_GIST] if said else ""

    @property
    def attributes(self) -> dict[str, str]:
        own = {name: display.data(value) for name, value in sorted(self.step.attributes.items())}
        for number, event in enumerate(self.step.events, 1):
            own |= {
                f"{event.name} {number}: {name}": display.data(value)
                for name, value in event.attributes.items()
            }
        return own

    def blames(self, chunk: Chunk) -> bool:
        return any(re.search(rf" {re.escape(chunk.id)}[ ,:]", finding.title) for finding in self.findings)


def _result(score: Score) -> str:
    if not score_tone(score):
        return "note" if score.value is None else f"{score.evaluator} {display.number(score.value)}"
    if score.kind == "human" and (score.label or score.evaluator == COMPLAINT):
        return words(score.label or COMPLAINT)
    return f"{score.evaluator} {score.label or ('passed' if score.passed else 'failed')}"


def timeline(run: Run, diagnosis: Diagnosis) -> list[Row]:
    """The steps that explain the run begin open; where there are none, the call that answered does."""
    scores, findings = defaultdict(list), defaultdict(list)
    for score in run.scores:
        if score.evaluator != DIAGNOSIS:  # the findings say the same
            scores[score.span_id].append(score)
    for finding in diagnosis.findings:
        findings[finding.span_id].append(finding)
    start = min(step.start_ns for step in run.steps)
    whole = max(step.start_ns - start + step.latency_ms * 1e6 for step in run.steps) or 1
    rows = []
    for node in display.tree(run):
        step = node.step
        lasts = max(round(step.latency_ms * 1e8 / whole, 2), THINNEST_BAR)
        begins = min(round(100 * (step.start_ns - start) / whole, 2), 100 - lasts)
        cost = display.money(step.cost, run.cost.currency) if step.cost else ""
        rows.append(Row(node, scores[step.span_id], findings[step.span_id], begins, lasts, cost))
    telling = [
        row for row in rows if any(finding.firm and finding.rule != "score" for finding in row.findings)
    ]
    for row in telling[:MOST_OPEN] or [row for row in rows if row.node.models][-1:]:
        row.open = True
    return rows

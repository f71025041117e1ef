"""What an owner needs from a failed run. It is read from the run each time, and copied nowhere."""

from typing import Any

from runreel.client.problems import Example, ToolEvidence
from runreel.diagnose.replies import failure
from runreel.evals.sample import as_text
from runreel.model import Run
from runreel.model.score import COMPLAINT
from runreel.server.triage.diagnosing import stored_findings
from runreel.server.triage.grouping import kind_of
from runreel.server.triage.owners import EVENTS
from runreel.store import Store, picking
from runreel.store.catalog.outbox import Queued

LONGEST = 4000
LONGEST_LINE = 500
MOST_SEARCHES = 10


def example_of(run: Run, problem: str, span_id: str) -> Example:
    example = Example(
        run_id=run.run_id,
        trace_id=run.trace_id,
        span_id=span_id,
        release=run.release or "",
        started_at=run.started_at,
        content=run.content,
    )
    if run.content != "kept":
        return example
    example.question, example.answer = _short(run.question) or None, _short(run.answer) or None
    complaints = [score.explanation for score in run.scores if score.evaluator == COMPLAINT]
    example.complaint = _short(next(filter(None, reversed(complaints)), None)) or None
    if finding := next((one for one in stored_findings(run) if kind_of(one).id == problem), None):
        example.finding = finding.title
        example.evidence = [(one.label, _short(one.text)) for one in finding.evidence]
        if finding.cause.startswith("retrieval_"):
            queries = dict.fromkeys(_short(found.query) for found in run.retrievals if found.query)
            example.searches = list(queries)[:MOST_SEARCHES]
        elif finding.cause == "tool_failure":
            example.tool = _tool(run, span_id)
        elif finding.cause == "generation_ungrounded":
            example.case = {"id": run.run_id, "input": run.input or run.question, "tags": [finding.cause]}
    return example


def quoted_in(store: Store, message: Queued) -> Example | None:
    """The run that a message about a problem tells of, if its content is still kept."""
    data = message.data
    for run in picking.read_runs(
        store, message.project, [data["trace_id"]] if message.event in EVENTS else []
    ):
        if run.content == "kept":
            return example_of(run, data["problem"], data["span_id"])
    return None


def told(example: Example) -> list[str]:
    lines = [example.finding, *(f"{label}: {_short(text, LONGEST_LINE)}" for label, text in example.facts())]
    if example.case:
        lines.append(f"Make it a case: runreel promote {example.trace_id} --suite SUITE.yaml")
    return list(filter(None, lines))


def _tool(run: Run, span_id: str) -> ToolEvidence | None:
    """A reviewer's cause may sit on the run as a whole; then its last call is the likeliest."""
    calls = [call for call in run.tool_calls if call.span_id == span_id]
    for call in calls or (run.tool_calls[-1:] if span_id == run.root_span_id else []):
        return ToolEvidence(call.name, _short(call.arguments), _short(failure(call) or call.result))
    return None


def _short(value: Any, length: int = LONGEST) -> str:
    text = as_text(value)
    return text if len(text) <= length else text[:length] + "…"

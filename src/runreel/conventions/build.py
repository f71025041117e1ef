"""Derive a run from the spans of one trace."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, get_args

from runreel.conventions import dialogue
from runreel.conventions.attempts import has_failed, is_generation, mark_attempts
from runreel.conventions.duplicate_steps import merge_duplicate_steps
from runreel.conventions.duplicates import merge_duplicate_calls
from runreel.conventions.envelopes import arguments_in, result_in
from runreel.conventions.evaluations import EPOCH, read_scores
from runreel.conventions.facts import BRIEF, FULL, Facts
from runreel.conventions.gaps import replay_gaps
from runreel.conventions.outcome import read_outcome
from runreel.conventions.pricing import Pricing, total_usage
from runreel.conventions.retrieval import add_rerankings, retrievals, returned_documents
from runreel.conventions.signals import read_signals
from runreel.conventions.tools import tool_calls
from runreel.conventions.tree import Tree, build_tree, encloses
from runreel.conventions.values import first, parsed, text
from runreel.model import LogRecord, ModelCall, PromptVersion, Run, RunreelError, Span, Step
from runreel.model import attributes as names
from runreel.model.run import Source

_SOURCES = get_args(Source)
_SAID_LAST = ("answer", "outcome", "outcome_reason")


def build_run(
    spans: Sequence[Span],
    logs: Sequence[LogRecord] = (),
    pricing: Pricing | None = None,
    *,
    brief: bool = False,
) -> Run:
    """The same spans give the same run in any order, repeated or not, and are never changed.

    Parents may be missing. A span that no reader understands is a plain step.
    A `brief` run is for lists and figures: it lacks the tools on offer, masked values, and what became of
    each chunk.
    """
    if not spans:
        raise RunreelError("A run needs at least one span.")
    tree = build_tree(spans, logs, BRIEF if brief else FULL)
    merge_duplicate_calls(tree)
    merge_duplicate_steps(tree)
    steps, root = tree.steps, tree.root.span
    said = _said_of_run(tree)
    start_ns, end_ns = _extent(tree)
    calls = [step.model for step in steps if step.model]
    mark_attempts(steps)
    source: Any = said.get("source")
    run = Run(
        run_id=said.get("run_id") or root.trace_id,
        trace_id=root.trace_id,
        root_span_id=root.span_id,
        name=root.name,
        started_at=EPOCH + timedelta(microseconds=start_ns // 1000),
        latency_ms=max(end_ns - start_ns, 0) / 1e6,
        ttft_ms=_ttft_ms(calls, start_ns),
        source=source if source in _SOURCES else "production",
        app=_resource(tree, names.APP),
        release=_resource(tree, names.RELEASE, "langfuse.release") or said.get("release"),
        environment=_resource(tree, names.ENVIRONMENT, "deployment.environment", "langfuse.environment")
        or said.get("environment"),
        feature=said.get("feature"),
        conversation_id=said.get("conversation_id"),
        request_id=said.get("request_id"),
        user_id=said.get("user_id"),
        retry_of=said.get("retry_of"),
        parent=said.get("parent"),
        replay_of=said.get("replay_of"),
        entrypoint=tree.entry.entrypoint if tree.entry else None,
        iteration_limit=next((s.iteration_limit for s in steps if s.iteration_limit is not None), None),
        usage=total_usage(calls),
        prompts=_prompts(calls),
        model_calls=calls,
        tool_calls=tool_calls(steps),
        replay_gaps=replay_gaps(tree),
    )
    run.outcome, run.outcome_reason = read_outcome(tree, said, run.iteration_limit)
    _add_dialogue(run, tree, said)
    run.cost = (pricing or Pricing()).charge(steps, run.started_at, run.latency_ms)
    run.retrievals = retrievals(steps, run, brief=brief)
    # A question read from a request may hold retrieved text, so it is read after retrieval is settled.
    run.question = run.question or dialogue.question_to(calls)
    run.documents = returned_documents(run.retrievals)
    if run.retrievals:
        add_rerankings(steps)
    run.scores = read_scores(run, steps)
    run.signals = read_signals(run, steps)
    run.steps = [_step(step, tree.parents[step.span.span_id]) for step in steps]
    return run


def _said_of_run(tree: Tree) -> dict[str, str]:
    """The root's word stands. What it lacks may come from any step, such as one in another service."""
    said: dict[str, str] = {}
    for step in tree.steps:
        for name, value in step.about_run.items():
            if name in _SAID_LAST or name not in said:
                said[name] = value
    for step in reversed(tree.heads):
        said |= step.about_run
    return said


def _resource(tree: Tree, *keys: str) -> str | None:
    """From the service that started the run. One that continued it has a release of its own."""
    for step in tree.heads:
        if found := text(first(step.span.resource, *keys)):
            return found
    return None


def _extent(tree: Tree) -> tuple[int, int]:
    """The root's times, or all that has been seen while the real root is still to come."""
    root = tree.root.span
    if root.parent_span_id is None or tree.root.kind == "run":
        return root.start_ns, root.end_ns
    return tree.steps[0].span.start_ns, max(step.span.end_ns for step in tree.steps)


def _add_dialogue(run: Run, tree: Tree, said: dict[str, str]) -> None:
    entry = tree.entry or _speaker(tree)
    if entry and entry.by_sdk:
        run.input, run.output = parsed(entry.input), parsed(entry.output)
    elif entry:
        run.input, run.output = _or_text(arguments_in, entry.input), _or_text(result_in, entry.output)
    run.question = said.get("question") or dialogue.question_in(run.input)
    # A framework's state holds much besides the question.
    guessed = entry and not entry.by_sdk and not isinstance(run.input, str) and "question" not in said
    if guessed and run.question and not dialogue.was_asked(run.question, run.model_calls):
        run.question = dialogue.question_to(run.model_calls) or run.question
    run.answer = said.get("answer") or dialogue.answer_in(run.output, yielded=bool(entry and entry.yielded))
    # After a failure, or an empty reply, the user did not see what the model last said.
    if run.answer is None and run.outcome in ("success", "partial") and not _is_blank(run.output):
        run.answer = dialogue.answer_of(run.model_calls, run.output)


def _speaker(tree: Tree) -> Facts | None:
    """The step whose values are the run's: a head, or else the outermost that holds all the model calls."""
    for step in tree.heads:
        if step.input is not None or step.output is not None:
            return step
    calls = [step for step in tree.steps if step.model and is_generation(step.model)]
    for step in tree.steps:
        has_values = (step.input is not None or step.output is not None) and not step.by_sdk
        if has_values and (not calls or (encloses(step, calls[0]) and encloses(step, calls[-1]))):
            return step
    return None


def _or_text(read: Callable[[Any], Any], value: Any) -> Any:
    """Other libraries send text as it is, so `42` is a user's words."""
    data = read(value)
    return value if isinstance(data, int | float) and isinstance(value, str) else data


def _is_blank(output: Any) -> bool:
    return isinstance(output, str) and not output.strip()


def _ttft_ms(calls: Sequence[ModelCall], start_ns: int) -> float | None:
    """From the start of the run to the first streamed word of a reply: the wait that the user felt."""
    for call in calls:
        replied = is_generation(call) and not has_failed(call) and call.finish_reason != "tool_call"
        if call.ttft_ms is not None and replied:
            return max(call.start_ns - start_ns, 0) / 1e6 + call.ttft_ms
    return None


def _prompts(calls: Sequence[ModelCall]) -> list[PromptVersion]:
    prompts: dict[tuple[str, str], PromptVersion] = {}
    for prompt in (prompt for call in calls for prompt in call.prompts):
        known = prompts.setdefault((prompt.name, prompt.version), prompt)
        known.template = known.template or prompt.template
    return list(prompts.values())


def _step(step: Facts, parent_span_id: str | None) -> Step:
    span = step.span
    return Step(
        span_id=span.span_id,
        parent_span_id=parent_span_id,
        name=span.name,
        kind=step.kind,
        start_ns=span.start_ns,
        latency_ms=step.latency_ms,
        error=step.model.error if step.model else step.error,
        incomplete=step.incomplete,
        cost=step.cost,
        attributes=span.attributes,
        events=span.events,
        dropped_attributes=span.dropped_attributes,
        masked=step.masked,
    )

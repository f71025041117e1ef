"""`policy_failure`: a limit, a route or a format of the application's own made the run fail."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from runreel.diagnose.findings import Evidence, Finding
from runreel.diagnose.scene import Scene
from runreel.evals.evaluators.structure import JsonSchema
from runreel.evals.sample import Sample, as_text
from runreel.model import ModelCall

_LIMIT = re.compile(r"max_?\w*tokens", re.I)
_FORMATS = ("response_format", "text", "output_format", "output_config", "generationConfig")
_ASKS_FOR_JSON = re.compile(
    r"(?:reply|respond|answer|return|output|отве\w+|верни\w*)[^.\n]{0,40}\bjson\b", re.I
)
_FENCE = re.compile(r"\s*```(?:json)?(.*)```\s*", re.S)
_LEAKED = re.compile(
    r"</?(?:think(?:ing)?|tool_call|function_calls|\w+_of_turn)>|<\|\w{1,20}\|>|\[/?INST\]"
    r"|\{\{ ?[a-z_.]{2,40} ?\}\}|^\{\"role\": ?\"assistant\""
)
TAIL = 120


def fallback(scene: Scene) -> Iterator[Finding]:
    """That a fallback answered is a cause only where its answer is then cut off or broken."""
    taken = next((call for call in scene.calls if call.attempt == "fallback" and not call.error), None)
    failed = next((call for call in scene.calls if call.error), None)
    if taken and failed:
        title = f"{failed.requested_model} failed, so the fallback {taken.requested_model} answered."
        evidence = [Evidence("Error", failed.error or "", failed.span_id)]
        evidence += [Evidence("Route", taken.route_reason, taken.span_id)] if taken.route_reason else []
        finding = _finding(failed, "fallback", title, evidence)
        finding.firm = any(stopped_short(scene)) or any(broken_format(scene))
        yield finding


def stopped_short(scene: Scene) -> Iterator[Finding]:
    run, last = scene.run, scene.calls[-1] if scene.calls else None
    if last is None:
        return
    written = "".join(message.text for message in last.output)
    ending = [Evidence("It ends", written[-TAIL:].lstrip(". "), last.span_id)] if written else []
    if run.iteration_limit:
        called = Evidence("Tools called", ", ".join(call.name for call in run.tool_calls[-10:]))
        title = f"The tool loop was stopped at its limit of {run.iteration_limit} rounds."
        yield _finding(last, "iteration_limit", title, [called])
    elif last.error:
        attempts = [
            Evidence(c.requested_model or "model", c.error, c.span_id) for c in scene.calls[-5:] if c.error
        ]
        yield _finding(
            last, "model_error", f"No reply came from {last.requested_model}: {last.error}", attempts
        )
    elif last.finish_reason == "length":
        limits = [
            Evidence(name, str(value), last.span_id)
            for name, value in _fields(last.parameters)
            if _LIMIT.fullmatch(name)
        ]
        yield _finding(last, "answer_cut_off", "The answer was cut off at the token limit.", limits + ending)
    elif last.finish_reason == "content_filter":
        yield _finding(last, "content_filter", "The provider's content filter stopped the answer.", ending)
    elif last.incomplete:
        finding = _finding(last, "stream_cut_off", "The reply's stream ended before the answer did.", ending)
        finding.firm = False  # people close the page
        yield finding


def broken_format(scene: Scene) -> Iterator[Finding]:
    call = scene.answering
    text = "".join(message.text for message in call.output) if call else ""
    if call is None or call.chosen_tools or call.finish_reason in ("length", "content_filter"):
        return
    if fault := _fault(scene, call, text):
        yield _finding(call, "broken_format", fault, [Evidence("Reply", text[: 3 * TAIL], call.span_id)])


def _fault(scene: Scene, call: ModelCall, text: str) -> str | None:
    if not text.strip():
        recorded = call.messages and call.finish_reason == "stop" and not call.incomplete
        return "The model's reply is empty." if recorded and not scene.answer.strip() else None
    if (
        (leaked := _LEAKED.search(scene.answer))
        and "`" not in scene.answer
        and leaked[0] not in scene.question
    ):
        return f"The answer shows markup that was not meant for the user, {leaked[0]}."
    formats = {name: call.parameters[name] for name in _FORMATS if name in call.parameters}
    instructed = any(_ASKS_FOR_JSON.search(m.text) for m in call.messages if m.role == "system")
    replies = [m.text for run in scene.good for last in run.model_calls[-1:] for m in last.output]
    habitual = len(replies) > 2 and all(reply.lstrip().startswith(("{", "```json")) for reply in replies)
    if not ("json" in str(formats).lower() or instructed or habitual):
        return None
    fenced = _FENCE.fullmatch(text)
    breach = _breach(fenced[1] if fenced else text, formats)
    return breach and f"The reply breaks the format that was asked for. {breach}"


def _breach(text: str, formats: dict[str, Any]) -> str | None:
    schema = next(
        (found for name, found in _fields(formats) if name in ("schema", "responseJsonSchema")), None
    )
    try:
        return _checker(as_text(schema or {})).evaluate(Sample.of_row("", None, text)).explanation
    except Exception:  # the schema is the sender's, and may be no valid one
        return None


@lru_cache(maxsize=32)
def _checker(schema: str) -> JsonSchema:
    return JsonSchema(schema=schema)


def crashed(scene: Scene) -> Iterator[Finding]:
    """The innermost error of a failed run that no model, tool or retriever accounts for."""
    if scene.run.outcome not in ("failed", "timeout"):
        return
    failed = [step for step in scene.run.steps if step.error]
    if (
        failed
        and not any(step.kind in ("tool", "retriever") for step in failed)
        and not any(stopped_short(scene))
    ):
        step = failed[-1]
        yield Finding(
            cause="policy_failure",
            rule="application_error",
            span_id=step.span_id,
            subject=step.name,
            title=f"The application failed in {step.name}: {step.error}",
            evidence=[Evidence("Error", step.error or "", step.span_id)],
        )


def _fields(parameters: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for name, value in parameters.items():
        yield name, value
        if isinstance(value, dict):
            yield from _fields(value)


def _finding(call: ModelCall, rule: str, title: str, evidence: list[Evidence]) -> Finding:
    subject = call.requested_model or call.resolved_model or ""
    return Finding(
        cause="policy_failure",
        rule=rule,
        span_id=call.span_id,
        subject=subject,
        title=title,
        evidence=evidence,
    )

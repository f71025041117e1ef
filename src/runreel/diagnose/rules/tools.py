"""`tool_failure`: a tool failed, gave stale data, or was on offer and not called."""

import re
from collections.abc import Iterator
from datetime import datetime

from runreel.diagnose import currency
from runreel.diagnose.answerable import CLEARLY_COVERED, needed_but_lost
from runreel.diagnose.findings import Evidence, Finding
from runreel.diagnose.replies import failure
from runreel.diagnose.rules.arguments import codes
from runreel.diagnose.scene import Scene
from runreel.diagnose.terms import stems
from runreel.evals.sample import as_text
from runreel.evals.support import source_claims
from runreel.model import ToolCall
from runreel.replay.claims import read_claims, unmatched

USUAL_AGES = 3
"""How many calls in good runs it takes to know a tool's usual age, and how many times that is stale."""
LONGEST_QUOTE = 400
ALIKE = 0.5
BY_DEFAULT = "by the setting stale_days"
_FAILED = re.compile(
    r"\b(?:fail(?:ed|ure)?|unavailable|timed? ?out|maintenance|недоступ\w+|сбой)\b(?!\":)", re.I
)


def errors(scene: Scene) -> Iterator[Finding]:
    """An error that a later call of the same tool made good is no cause."""
    for call in {call.name: call for call in scene.run.tool_calls}.values():
        if call.refused:
            finding = _finding(call, "tool_refused", f"{call.name} was refused: {call.refused}")
            finding.cause, finding.firm = "policy_failure", False
            yield finding
        elif error := failure(call):
            finding = _finding(call, "tool_error", f"{call.name} failed: {error[:LONGEST_QUOTE]}")
            finding.firm = not _worked_around(scene, call)
            yield finding
        elif call.result in ("", [], {}) and (scene.declined or scene.unsupported):
            yield _finding(call, "empty_result", f"{call.name} returned nothing.")
        elif _sounds_failed(scene, call) and (scene.empty_handed or scene.unsupported):
            yield _finding(call, "tool_error", f"{call.name} failed: {as_text(call.result)}")


def _sounds_failed(scene: Scene, call: ToolCall) -> bool:
    """A short reply that speaks of failure. "The payment failed" is data if the answer passes it on."""
    reply = as_text(call.result)
    return (
        len(reply) < 200
        and bool(_FAILED.search(reply))
        and (scene.declined or not _FAILED.search(scene.answer))
    )


def _worked_around(scene: Scene, failed: ToolCall) -> bool:
    """The answer is in no doubt, and takes a figure from a tool that was called after the failure."""
    if scene.troubled:
        return False
    later = [as_text(call.result) for call in scene.results[-5:] if call.start_ns > failed.start_ns]
    stated = unmatched(scene.claims, read_claims(scene.question))
    return len(unmatched(stated, source_claims("\n".join(later)))) < len(stated)


def stale_data(scene: Scene) -> Iterator[Finding]:
    now = scene.run.started_at
    for call in scene.results:
        fields = call.result if isinstance(call.result, dict) else {}
        if said := currency.retired(fields, now, is_record=True):
            yield _finding(
                call, "stale_data", f"{call.name} returned data that is no longer current: {said}."
            )
        elif (age := _age(call, now)) is not None and age > 1:
            limit, usual = _limit(scene, call.name)
            finding = _finding(call, "stale_data", f"{call.name} returned data that was {age:,.0f} days old.")
            version = f", version {call.data_version}" if call.data_version else ""
            finding.evidence.append(Evidence("Data as of", f"{_as_of(call):%Y-%m-%d}{version}", call.span_id))
            finding.evidence.append(Evidence("Stale after", f"{limit:,.0f} days, {usual}"))
            finding.firm = age > limit
            if finding.firm or (age > 7 and usual == BY_DEFAULT):
                yield finding


def _as_of(call: ToolCall) -> datetime | None:
    return currency.moment(call.data_as_of) or currency.as_of(
        call.result if isinstance(call.result, dict) else {}
    )


def _age(call: ToolCall, now: datetime) -> float | None:
    then = _as_of(call)
    return (now - then).total_seconds() / 86400 if then else None


def _limit(scene: Scene, tool: str) -> tuple[float, str]:
    if tool in scene.options.stale_days_by_tool:
        return scene.options.stale_days_by_tool[tool], "as set for this tool"
    calls = ((call, run) for run in scene.good for call in run.tool_calls if call.name == tool)
    ages = sorted(age for call, run in calls if (age := _age(call, run.started_at)) is not None)
    # Runs with the same fault may pass for good, so the freshest of them say what is usual.
    if ages:
        limit = max(USUAL_AGES * ages[:USUAL_AGES][-1], 2 if len(ages) >= USUAL_AGES else 7)
        if limit < scene.options.stale_days:
            return limit, "going by good runs"
    return scene.options.stale_days, BY_DEFAULT


def not_called(scene: Scene) -> Iterator[Finding]:
    call = scene.answering
    if call is None or scene.run.tool_calls or needed_but_lost(scene):
        return
    # Structured output often comes as a call of a tool that is never run.
    offered = {t.name: t for other in scene.calls for t in other.tools if t.name not in call.chosen_tools}
    asked = scene.focus.weights.keys()
    alike = [run for run in scene.good if scene.focus.cover(stems(run.question or "")) >= ALIKE]
    fits = {
        name: (sum(any(c.name == name for c in run.tool_calls) for run in alike), asked & stems(_words(tool)))
        for name, tool in offered.items()
    }
    if not fits:
        return
    name = max(fits, key=lambda name: (fits[name][0], len(fits[name][1])))
    uses, shared = fits[name]
    told = [m.text for m in call.messages if m.role != "user"] + [passage.given for passage in scene.given]
    about_an_id = bool(codes(scene.question) - codes(" ".join(told)))
    beyond_documents = bool(shared - scene.given_stems) or scene.best_cover < CLEARLY_COVERED
    habitual = 2 * uses > len(alike)
    if not (habitual or shared or about_an_id or not scene.run.retrievals):
        return
    # It spoke of a record that it had never seen and asked nothing back, or gave up on one.
    bluffed = about_an_id and (habitual or bool(shared)) and not (scene.rests_on or "?" in scene.answer)
    bluffed = bluffed or (scene.empty_handed and (about_an_id or habitual))
    if not (scene.answer_in_doubt or bluffed):
        return
    evidence = [Evidence("On offer", ", ".join(offered), call.span_id)]
    if habitual:
        evidence.append(Evidence("Good runs", f"{uses} of {len(alike)} with a like question called it"))
    if shared:
        evidence.append(Evidence("In the question and its description", ", ".join(scene.focus.words(shared))))
    fitting = (
        len(shared - scene.given_stems) > 0 or len(shared) > 1 or about_an_id or not scene.run.retrievals
    )
    yield Finding(
        cause="tool_failure",
        rule="tool_not_called",
        span_id=call.span_id,
        subject=name,
        title=f"{name} was on offer, and the model answered without calling it.",
        evidence=evidence,
        firm=(scene.declined or bool(scene.unsupported) or bluffed)
        and (habitual or (fitting and beyond_documents and not scene.rests_on)),
    )


def _words(tool: object) -> str:
    """A declaration's names and descriptions, without the words of JSON Schema."""
    return " ".join(
        set(as_text(tool).replace('"', " ").split()) - {"type", "name", "description", "required"}
    )


def _finding(call: ToolCall, rule: str, title: str) -> Finding:
    evidence = [Evidence("Arguments", as_text(call.arguments)[:LONGEST_QUOTE], call.span_id)]
    if call.result is not None:
        evidence.append(Evidence("Reply", as_text(call.result)[:LONGEST_QUOTE], call.span_id))
    return Finding(
        cause="tool_failure",
        rule=rule,
        span_id=call.span_id,
        subject=call.name,
        title=title,
        evidence=evidence,
    )

"""Exact replay: each saved request goes to a live model, with the recorded documents and tool results.

No request depends on a live reply, so no tool runs and no application is needed.
"""

from collections.abc import Collection, Sequence
from copy import deepcopy

from msgspec.structs import replace

from runreel.model import Run
from runreel.providers import Providers
from runreel.replay.exact.edits import Edit
from runreel.replay.exact.replies import Replies
from runreel.replay.exact.saved import Saved, answering, load, replayable_calls, reply_text
from runreel.replay.levels import Levels, Scorer, judge_levels, judge_scores
from runreel.replay.meaning import Disagreement
from runreel.replay.report import Report, ReportedCall
from runreel.replay.trials import repeated, seed_notes
from runreel.wire.values import encode


def replay_exact(
    run: Run,
    *,
    model: str | None = None,
    repeat: int = 1,
    edits: Sequence[Edit] = (),
    call: int | None = None,
    allow_hosted: Collection[str] = (),
    scorer: Scorer | None = None,
    providers: Providers | None = None,
) -> Report:
    """`call` picks one model call, from 1 or from -1. Raises `RunreelError` where it cannot decide."""
    calls = replayable_calls(run, call)
    requests = load(run, calls, providers or Providers.from_settings(), model)
    given = replace(run, retrievals=deepcopy(run.retrievals), tool_calls=deepcopy(run.tool_calls))
    for edit in edits:
        before = [encode(saved.body) for saved in requests]
        edit.apply(requests, given)
        if before == [encode(saved.body) for saved in requests]:
            requests[0].notes.append(f"This edit changed no request: {edit}.")
    for saved in requests:
        saved.check(allow_hosted)
    replies, last = Replies([*map(str, edits)]), answering(run, calls)
    recorded = replies.recorded(run, calls, last)
    other_model = any(s.target.model != (s.call.requested_model or s.call.resolved_model) for s in requests)
    expected = scorer(recorded) if scorer else {}
    notes = replies.masker.value(_notes(run, requests, reply_text(last), whole=call is None))

    def once() -> Report:
        replayed, spans = replies.replayed(given, {s.call.span_id: s.send() for s in requests}, last)
        levels = _judged(recorded, replayed, other_model=other_model, edited=bool(edits))
        if scorer:
            judge_scores(levels.meaning, expected, scorer(replayed))
        report = Report(
            mode="exact",
            reproduced=levels.reproduced,
            run_id=run.run_id,
            replay_id=replayed.run_id,
            entrypoint=run.entrypoint,
            output=replayed.output,
            outcome=replayed.outcome,
            recorded_output=recorded.output,
            recorded_outcome=run.outcome,
            levels=levels,
            edits=replies.edits,
            sent=[_sent(saved) for saved in requests],
            cost=replayed.cost.model,
            currency=replayed.cost.currency,
            notes=notes + (seed_notes(replayed) if repeat > 1 else []),
        )
        report.traces = [spans]
        return report

    return repeated(once, repeat, min(saved.target.endpoint.settings.concurrency for saved in requests))


def _judged(recorded: Run, replayed: Run, other_model: bool, edited: bool) -> Levels:
    """The live model decides only which revision answers and what it says. The rest is what was sent."""
    alike = replace(recorded, tool_calls=replayed.tool_calls)
    levels = judge_levels(alike, replayed)
    actions = levels.actions
    for shift in actions.differences:
        shift.intended = shift.what != "tool_order" and (other_model or shift.what != "resolved_model")
    actions.differences = [s for s in actions.differences if edited or other_model or not s.intended]
    actions.same = all(shift.intended for shift in actions.differences)
    # A reply that only calls tools has no words, and then the calls are all that it says.
    turned = next((shift for shift in actions.differences if shift.what == "tool_order"), None)
    if turned and not recorded.answer and not replayed.answer:
        before, after = ("; ".join(side) or None for side in (turned.before, turned.after))
        levels.meaning.differences.append(Disagreement("value", before, after, "tool calls"))
        levels.meaning.same = False
    return levels


def _sent(saved: Saved) -> ReportedCall:
    text = f"{saved.target} at {saved.target.endpoint.address}"
    return ReportedCall(kind="model", text=text, span_id=saved.call.span_id)


def _notes(run: Run, requests: list[Saved], reply: str, whole: bool) -> list[str]:
    notes = [note for saved in requests for note in saved.notes]
    if any(step.masked for step in run.steps):
        notes.append("The model was given stand-ins where the run's personal data had been.")
    if not all(saved.call.output for saved in requests):
        notes.append("A request has no recorded reply, so there is none to compare its live one with.")
    elif whole and run.answer and run.answer.strip() != reply.strip():
        notes.append("The user saw other words than the model's reply. It is the replies that are compared.")
    return list(dict.fromkeys(notes))

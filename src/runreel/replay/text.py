"""A report as text: the verdict and its reason first, then the evidence."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from runreel.replay.difference import as_text
from runreel.replay.lines import change_lines, level_lines, shift_lines
from runreel.replay.phrases import MOST_LISTED, brief, count, indented, listed, paragraphs
from runreel.replay.report import Difference, Miss, Report
from runreel.replay.sandbox import Attempt


def render(report: Report) -> str:
    return paragraphs(
        _verdict(report),
        _recurrence(report),
        _findings(report),
        _levels(report),
        _ending(report),
        [*denied_lines(report.denied), *(f"Note: {note}" for note in report.notes), *_footer(report)],
    )


def denied_lines(denied: list[Attempt]) -> list[str]:
    return [
        ("On a private copy: " if attempt.private_copy else "Denied: ")
        + attempt.what
        + (f" ({attempt.where})" if attempt.where else "")
        for attempt in denied
    ]


def _verdict(report: Report) -> Iterator[str]:
    """A change in the manifest leads, since it is the likely cause of the rest."""
    shifts = report.levels.actions.differences if report.levels else []
    mode = "Replay" if report.mode == "offline" else f"{report.mode.capitalize()} replay"
    if report.reproduced:
        yield f"{mode} reproduced run {report.run_id}."
        yield from shift_lines([shift for shift in shifts if shift.intended])
    elif report.misses and not shifts:
        yield from _misses(report)
    else:
        reasons = ", ".join(dict.fromkeys(_reasons(report)))
        yield f"{mode} diverged from run {report.run_id}{': ' if reasons else ''}{reasons}."
        yield from shift_lines(sorted(shifts, key=lambda shift: shift.intended))
        yield from _misses(report)
    if report.edits:
        yield f"What if: {'; '.join(report.edits)}."


def _reasons(report: Report) -> Iterator[str]:
    if report.misses:
        return
    if report.mode == "offline":
        if report.unused:
            yield f"{count(len(report.unused), 'recorded call')} did not happen"
        yield from (f"the {d.what} differs" for d in report.differences if d.decisive)
        if report.levels and any(check.before != check.after for check in report.levels.meaning.scores):
            yield "the scores differ"
    elif report.levels:
        if not report.levels.actions.same:
            yield "the actions differ"
        yield "the meaning is the same" if report.levels.meaning.same else "the meaning differs"


def _misses(report: Report) -> Iterator[str]:
    for n, miss in enumerate(report.misses[:MOST_LISTED]):
        yield from _miss(miss, "Then" if n else "Replay diverged")


def _miss(miss: Miss, lead: str) -> Iterator[str]:
    if miss.times_recorded:
        times = count(miss.times_recorded, "time")
        yield f"{lead} at step {miss.step}: {miss.call.text} was recorded {times}, and was made once more."
    else:
        yield f"{lead} at step {miss.step}: {miss.call.text} was not recorded."
        if miss.nearest:
            yield f"  Nearest recording: {miss.nearest.text}"
            yield from change_lines(miss.changes)
        else:
            yield f"  The run recorded no {miss.call.kind} call."
    stopped = (
        "The request was not sent." if miss.call.kind == "model" else f"The {miss.call.kind} did not run."
    )
    if miss.call.kind == "model":
        yield f"  {stopped} To see what a model makes of it: --mode diagnostic"
    else:
        name = miss.call.text.partition("(")[0]
        yield f"  {stopped} If it only reads, allow it: --mode diagnostic --live {name}"


def _findings(report: Report) -> Iterator[str]:
    told = report.levels.actions.differences if report.levels and not report.reproduced else []
    for difference in report.differences:
        if not any((shift.what, shift.name) == (difference.what, difference.name) for shift in told):
            yield from _difference(difference)
    if report.unused:
        yield "Recorded, and not called:"
        yield from listed([[f"  {call.text}"] for call in report.unused], "  ")


def _difference(difference: Difference) -> Iterator[str]:
    old, new = difference.recorded, difference.replayed
    match difference.what:
        case "prompt":
            yield f"Prompt {difference.name} changed: version {', '.join(old)} is now {', '.join(new)}."
        case "order":
            first = next((n for n, call in enumerate(old) if call != new[n]), 0)
            yield f"The calls came in a new order, from step {first + 1}:"
            yield f"  Recorded: {'; '.join(old[first : first + MOST_LISTED])}"
            yield f"  Replayed: {'; '.join(new[first : first + MOST_LISTED])}"
        case "value":
            yield f"A masked value in the application's own code was {old}, and is now {new}."
        case "outcome" | "error":
            yield f"The {difference.what} was {old or 'none'}, and is now {new or 'none'}."
        case _:
            yield f"The {difference.what} differs, as [-recorded-]{{+replayed+}}:"
            yield from change_lines(difference.changes)


def _ending(report: Report) -> Iterator[str]:
    if report.outcome is None:
        return
    if report.mode != "exact":
        yield f"Outcome: {report.outcome}"
    if report.error:
        yield f"Raised:  {report.error.type}: {indented(report.error.message, 9)}"
    if report.output is not None:
        yield f"Output:  {indented(_output(report.output), 9)}"


def _recurrence(report: Report) -> Iterator[str]:
    if (found := report.recurrence) is None:
        return
    low, high = found.interval
    interval = f"95% interval {low:.0%} to {high:.0%}"
    share = f"{found.count} of {count(found.total, 'replay')}"
    yield f"The recorded result recurred in {share}: {found.rate:.0%} ({interval})."
    outputs = Counter((repeat.recurred, _output(repeat.output)) for repeat in found.repeats)
    for (recurred, output), times in outputs.most_common(MOST_LISTED) if len(outputs) > 1 else ():
        yield f"  {times:>3} {'recurred' if recurred else 'differed'}: {brief(output) or 'no words'}"
    if found.errors:
        yield f"{count(len(found.errors), 'more replay')} gave no answer: {found.errors[0]}"


def _levels(report: Report) -> Iterator[str]:
    if report.levels and report.outcome is not None:
        yield from level_lines(report.levels, "the recording", "the replay")
        if report.mode != "offline":
            yield from change_lines(report.levels.text.changes)


def _output(value: Any) -> str:
    return value if isinstance(value, str) else as_text(value)


def _footer(report: Report) -> Iterator[str]:
    cost = ""
    if report.mode != "offline":
        from runreel.client.display import money

        cost = f"; cost {money(report.cost, report.currency)}"
    if report.mode == "exact":
        times = f" {len(report.recurrence.repeats)} times" if report.recurrence else ""
        targets = ", ".join(dict.fromkeys(call.text for call in report.sent))
        requests = count(len(report.sent), "saved request")
        yield f"Sent {requests}{times} to {targets} in {report.seconds:.1f} s{cost}."
    else:
        counts = Counter(call.kind for call in report.served)
        served = ", ".join(count(number, f"{kind} call") for kind, number in sorted(counts.items()))
        how = "offline" if report.mode == "offline" else "with a live model"
        yield f"Ran {report.entrypoint} {how} in {report.seconds:.1f} s; served {served or 'no calls'}{cost}."
        missing = "".join(f"; no {name} ({reason})" for name, reason in report.sandbox.missing.items())
        caveat = ", so C libraries are not fully held back" if missing else ""
        yield f"Sandbox: {', '.join(report.sandbox.active)}{missing}{caveat}."
    if report.stored_at:
        yield f"Stored as a run: {report.stored_at}/runs/{report.replay_id}"

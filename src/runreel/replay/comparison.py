"""Follow a replay's messages, compare it with its source run, and write the report.

Text is masked before it is cut up or shortened, since a part of a value is no longer recognised.
"""

import re
from collections.abc import Collection
from typing import Any

import msgspec

from runreel.conventions import Pricing, build_run
from runreel.conventions.values import strings
from runreel.masking import Masker
from runreel.masking.key import key_check
from runreel.model import Run, Span
from runreel.model import attributes as names
from runreel.replay import lengths
from runreel.replay.conditions import written_call
from runreel.replay.difference import changes, likeness
from runreel.replay.levels import judge_levels
from runreel.replay.linking import linked
from runreel.replay.matching import Matcher
from runreel.replay.meaning import Reader
from runreel.replay.protocol import Denied, Failed, Finished, Matched, Message, Missed, Noted, Unservable
from runreel.replay.recordings import RESULTS, Call, Failure, Recorded, Recording, data, failure
from runreel.replay.report import Difference, Miss, Mode, Report, ReportedCall
from runreel.replay.sandbox import Attempt
from runreel.sdk.export.encoded import masked_spans

_MOST_LISTED = 50
_TOLD_BY_FORM = ("email", "phone", "card", "iban")
"""Kinds whose stand-in does not depend on the words around the value."""
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]{6,}", re.IGNORECASE)


class Comparison:
    def __init__(
        self,
        recorded: Recorded,
        masker: Masker,
        mode: Mode = "offline",
        pricing: Pricing | None = None,
        live: Collection[str] = (),
    ) -> None:
        """`pricing` is for a live model's calls."""
        self.run: Run | None = None
        """The replay, masked, once it has been reported."""
        self.misses: list[Miss] = []
        self.denied: list[Attempt] = []
        self.failed: str | None = None
        """Why the application did not run to its end."""
        self._recorded, self._masker, self._mode = recorded, masker, mode
        self._pricing = pricing or Pricing(builtin=False)
        self._matcher = Matcher(recorded)
        self._holes = self._matcher.holes
        self._replayed: Recorded | None = None
        self._notes: list[str] = []
        # This is worked out while the child imports the application. Today's rules may mask more than those
        # of the recording did, and that is no difference.
        self._source = _unpriced(masked_spans(masker, recorded.replayed_part(live)))

    def mask(self, value: Any) -> Any:
        return self._masker.value(self._holes.hide(value))

    def follow(self, message: Message) -> None:
        match message:
            case Matched(index, bound):
                self._matcher.use(index)
                self._holes.bound |= bound
            case Missed(call) if len(self.misses) < _MOST_LISTED:
                self.misses.append(self._miss(call))
            case Denied(attempt) if len(self.denied) < _MOST_LISTED:
                masked = msgspec.structs.replace(attempt, what=self.mask(attempt.what))
                self.denied = list(dict.fromkeys([*self.denied, masked]))
            case Noted(text):
                self._notes.append(self.mask(text))
            case Failed(reason) | Unservable(reason):
                self.failed = self.mask(reason)
            case Finished(spans) if any(names.ENTRYPOINT in span.attributes for span in spans):
                self._replayed = Recorded(spans)
            case Finished():
                self.failed = "The function returned without recording a run, so there is nothing to compare."

    def report(self, entrypoint: str) -> Report:
        replayed, unused = self._replayed, self._matcher.unused()
        error = failure(replayed.entry) if replayed else None
        stopped = replayed is None or bool(self.misses and names.OUTPUT not in replayed.entry.attributes)
        outcome = _unpriced(replayed.replayed_part()).outcome if replayed else None
        ending = [] if stopped else self._ending(outcome)  # first, since it may bind more values
        edited = self._edited_values()
        differences = [*self._prompts(), *self._order(), *ending, *edited]
        report = Report(
            mode=self._mode,
            reproduced=not (stopped or self.misses or unused or any(d.decisive for d in differences)),
            run_id=self._recorded.run_id,
            entrypoint=entrypoint,
            recorded_output=self._recorded.output,
            recorded_outcome=self._source.outcome,
            served=[_reported(recording) for recording in self._matcher.taken.values()],
            misses=self.misses,
            unused=[_reported(recording) for recording in unused],
            differences=differences,
            denied=self.denied,
            notes=list(dict.fromkeys([*self._notes, *filter(None, [self.failed])])),
        )
        if unconfirmed := self._unconfirmed() - len(edited):
            report.notes.append(
                f"Masked values in the application's own code that matched by shape alone: {unconfirmed}. "
                "Either this machine has another masking key, or the value was edited."
            )
        if replayed and not stopped:
            report.output = self._shown(self._output(replayed), self._recorded.output)
            report.outcome = outcome
            report.error = Failure(error.type, self.mask(error.message)) if error else None
        if replayed:
            self._judge(report, replayed, stopped)
        return report

    def _judge(self, report: Report, replayed: Recorded, stopped: bool) -> None:
        spans = linked(self._masked_trace(replayed), report.run_id, self._mode)
        self.run = run = build_run(spans, pricing=self._pricing)
        report.replay_id, report.traces = run.run_id, [spans]
        if offline := self._mode == "offline":  # a live model may word things anew
            # What matched through a hole or a shorter read is equal, whatever the masked spans say.
            run.output = report.output
            if not any(difference.what in ("output", "answer") for difference in report.differences):
                run.output, run.answer = self._source.output, self._source.answer
        report.levels = judge_levels(self._source, run, wording=offline, stopped=stopped or bool(self.misses))

    def _masked_trace(self, replayed: Recorded) -> list[Span]:
        """With the recording's own stand-ins wherever a value was matched with one."""
        hidden = [
            msgspec.structs.replace(span, attributes=self._holes.hide(span.attributes))
            for span in replayed.spans
            if span.trace_id == replayed.root.trace_id
        ]
        return masked_spans(self._masker, hidden)

    def _edited_values(self) -> list[Difference]:
        """Under the key that recorded the run, a value with another stand-in is another value."""
        if self._recorded.entry.attributes.get(names.MASKING_CHECK) != key_check():
            return []
        return [
            Difference(what="value", recorded=stand_in, replayed=masked, decisive=True)
            for stand_in, value in self._holes.real_values.items()
            if self._holes.kind(stand_in) in _TOLD_BY_FORM
            and (masked := self._masker.text(value)) not in (value, stand_in)
        ]

    def _unconfirmed(self) -> int:
        """How many values matched by shape alone. The key that recorded the run confirms the others."""
        values = self._holes.real_values.items()
        return sum(stand_in not in self._masker.search_forms(value) for stand_in, value in values)

    def _shown(self, actual: Any, recorded: Any) -> Any:
        return self._masker.value(self._holes.hide(actual, recorded))

    def _miss(self, call: Call) -> Miss:
        matcher = self._matcher
        step = len(matcher.taken) + len(self.misses) + 1
        hidden = self._holes.hide(call.request)
        alike = [r for r in matcher.recordings if r.call.kind == call.kind]
        alike = [r for r in alike if r.call.name == call.name] or alike
        repeats = [r for r in alike if r.call.name == call.name and r.call.request == hidden]
        candidates = repeats or [r for r in alike if r.index not in matcher.taken] or alike
        nearest = max(candidates, key=lambda r: likeness(r.call.request, hidden), default=None)
        recorded = nearest.call.request if nearest else None
        self._holes.bind_in_place(
            recorded, call.request, matcher.closed(call.request, prompt=call.kind == "model")
        )
        self._note_lengths(recorded, hidden)
        shown = self._shown(call.request, recorded)
        return Miss(
            step=step,
            call=ReportedCall(kind=call.kind, text=_written(Call(call.kind, call.name, shown))),
            nearest=_reported(nearest) if nearest else None,
            changes=changes(recorded, shown) if nearest else [],
            times_recorded=len(repeats),
        )

    def _note_lengths(self, recorded: Any, actual: Any) -> None:
        """Once, at the first thing that differs: the rest follows from it."""
        if self.misses or self._mode != "offline":
            return
        served = [
            data(one.span, RESULTS.get(one.call.kind, names.OUTPUT_MESSAGES))
            for one in self._matcher.taken.values()
        ]
        given = strings([self._recorded.arguments(), served])
        if lengths.is_cut_or_measured(recorded, actual, [text for text in given if self._holes.within(text)]):
            self._notes.append(lengths.NOTE)

    def _prompts(self) -> list[Difference]:
        """A new template that renders the same request changes nothing, unless a hole may hide the edit."""
        old, new = self._recorded.prompts(), self._replayed.prompts() if self._replayed else {}
        decisive = self._unconfirmed() > 0
        return [
            Difference(what="prompt", name=name, recorded=old[name], replayed=versions, decisive=decisive)
            for name, versions in new.items()
            if name in old and not set(versions) <= set(old[name])
        ]

    def _order(self) -> list[Difference]:
        if not self._matcher.reordered():
            return []
        taken = self._matcher.taken
        old, new = ([_written(taken[index].call) for index in order] for order in (sorted(taken), taken))
        return [Difference(what="order", recorded=old, replayed=new, decisive=False)]

    def _output(self, replayed: Recorded) -> Any:
        """The replay's output, as far as the recorded run's reader went."""
        old, new = self._recorded.output, replayed.output
        if (
            self._recorded.entry.attributes.get(names.INCOMPLETE)
            and isinstance(old, str)
            and isinstance(new, str)
        ):
            return old if self._holes.hide(new).startswith(old) else new
        return new

    def _ending(self, outcome: str | None) -> list[Difference]:
        old, new = self._recorded, self._replayed
        assert new
        pairs = {
            "error": (_raised(old), _raised(new)),
            "outcome": (self._source.outcome, outcome),
            "output": (old.output, self._output(new)),
        }
        if old.ends_itself:
            pairs["answer"] = (old.entry.attributes.get(names.ANSWER), new.entry.attributes.get(names.ANSWER))
        found = []
        for what, (recorded, actual) in pairs.items():
            closed = self._matcher.closed(actual, prompt=True)
            if not self._holes.match(recorded, actual, closed):
                self._holes.bind_in_place(recorded, actual, closed)
                self._note_lengths(recorded, self._holes.hide(actual))
                shown = self._shown(actual, recorded)
                difference = Difference(what=what, recorded=recorded, replayed=shown)  # type: ignore[arg-type]
                difference.changes = changes(recorded, shown)
                difference.decisive = bool(Reader([self._source], wording=True).compare(recorded, shown))
                found.append(difference)
        return found


def _unpriced(spans: list[Span]) -> Run:
    return build_run(spans, pricing=Pricing(builtin=False))


def _raised(run: Recorded) -> str | None:
    error = failure(run.entry)
    return f"{run.importable(error.type)}: {_ADDRESS.sub('0x', error.message)}" if error else None


def _reported(recording: Recording) -> ReportedCall:
    return ReportedCall(
        kind=recording.call.kind, text=_written(recording.call), span_id=recording.span.span_id
    )


def _written(call: Call) -> str:
    request = call.request if isinstance(call.request, dict) else {}
    if call.kind == "model":
        return f"the request to {request.get('model') or 'a model'} ({call.name})"
    return written_call(call.name, request)

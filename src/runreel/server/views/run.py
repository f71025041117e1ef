"""All that the page of one run says about it."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from runreel.client import display
from runreel.client.calibrations import Calibration, uncalibrated
from runreel.diagnose import Diagnosis, Finding
from runreel.diagnose.currency import moment
from runreel.model import Chunk, ModelCall, Retrieval, Run, Score, ToolCall
from runreel.model.score import COMPLAINT
from runreel.server.views.marking import Marker
from runreel.server.views.timeline import timeline
from runreel.server.views.verdicts import noted_causes, verdict_of

MOST_COMPLAINTS = 3
LONG_RUN = 40
"""Past this many steps, each is loaded when it is opened."""
_IN_THE_SUMMARY = ("Cost", "Tokens", "Latency", "First token", "Content", "Replay gaps")


class RunView:
    def __init__(self, run: Run, diagnosis: Diagnosis, calibrations: Sequence[Calibration] = ()) -> None:
        self.run, self.diagnosis, self._calibrations = run, diagnosis, calibrations
        self.noted = [] if run.content == "kept" else noted_causes(run)
        self.verdict = verdict_of(run, diagnosis.causes or self.noted, calibrations)
        self.rows = timeline(run, diagnosis)
        self.is_long = len(self.rows) > LONG_RUN
        self.complaints = [
            score.explanation or ""
            for score in run.scores
            if score.evaluator == COMPLAINT
            and (self.verdict.words, self.verdict.reason) != ("Complaint", score.explanation)
        ][-MOST_COMPLAINTS:]
        """Those that the verdict does not tell."""
        quotes = [quote for finding in diagnosis.findings for quote in finding.quotes]
        self.unsupported = [quote for quote in quotes if quote in (run.answer or "")]
        self.mark, self.mark_answer = Marker(run), Marker(run, self.unsupported)
        self.masks_exchange = self.mark.marks(f"{run.question}\n{run.answer}")
        self.chain = [finding for finding in diagnosis.findings if finding.firm] or diagnosis.findings
        self.run_facts = {"Run id": run.run_id} | {
            name: value for name, value in display.run_facts(run).items() if name not in _IN_THE_SUMMARY
        }
        self._before = {later.span_id: earlier for earlier, later in pairwise(run.model_calls)}
        self._cuts = {found.span_id: self._find_cut(found) for found in run.retrievals}

    def follows(self, finding: Finding) -> bool:
        """Whether an earlier finding led to this one."""
        return any(self.diagnosis.findings[at] is finding for earlier in self.chain for at in earlier.led_to)

    def uncalibrated(self, score: Score) -> str | None:
        return uncalibrated(score, self._calibrations)

    def repeated(self, call: ModelCall) -> int:
        """How many of the call's first messages the call before it had too. The last one always shows."""
        before = self._before.get(call.span_id)
        pairs = zip(call.messages[:-1], before.messages if before else (), strict=False)
        count = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        return count if len(call.messages) > 6 or any(f.span_id != call.span_id for f in self.chain) else 0

    @staticmethod
    def reached(found: Retrieval, chunk: Chunk) -> bool:
        return chunk.position is not None if found.model_span_id else chunk.returned

    def first_cut(self, found: Retrieval) -> Chunk | None:
        """The chunk that the cut-off line stands above."""
        return self._cuts[found.span_id]

    def tool_facts(self, call: ToolCall) -> dict[str, str]:
        facts = display.tool_facts(call, self.run.cost.currency)
        if then := moment(call.data_as_of):
            age = (self.run.started_at - then).total_seconds()
            span = f"{age / 86400:,.0f} days" if age >= 2 * 86400 else f"{max(age, 0) / 3600:.1f} hours"
            facts["Data as of"] += f", {span} before the run"
        return facts

    def _find_cut(self, found: Retrieval) -> Chunk | None:
        below = list(takewhile(lambda chunk: not self.reached(found, chunk), reversed(found.chunks)))
        return below[-1] if below else None

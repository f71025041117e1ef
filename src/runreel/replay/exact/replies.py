"""Turn live replies into a masked run that can be judged like the recorded one."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from runreel.conventions import Pricing, build_run
from runreel.masking import Masker
from runreel.model import ModelCall, Run, Span
from runreel.replay.exact.saved import reply_text
from runreel.replay.exact.spans import replay_spans
from runreel.wire.values import decode


class Replies:
    """No application runs, so an answer is a model's reply, on the recorded side too."""

    def __init__(self, edits: Sequence[str] = ()) -> None:
        self.masker, self._pricing = Masker.from_settings(), Pricing.from_settings()
        self.edits: list[str] = self.masker.value(list(edits))

    def recorded(self, run: Run, calls: list[ModelCall], answering: ModelCall) -> Run:
        text = reply_text(answering)
        output = _output(run, answering, text)
        return replace(run, model_calls=calls, answer=text or None, output=output, outcome="success")

    def replayed(self, given: Run, live: Mapping[str, Span], answering: ModelCall) -> tuple[Run, list[Span]]:
        reply = build_run([live[answering.span_id]], pricing=self._pricing).model_calls[0]
        text = reply_text(reply)
        spans = self.masker.spans(
            replay_spans(given, live, text, _output(given, answering, text), self.edits)
        )
        return build_run(spans, pricing=self._pricing), spans


def _output(run: Run, answering: ModelCall, text: str) -> Any:
    """The reply in the shape of the application's output, where that is plain to see, for evaluators."""
    recorded = reply_text(answering)
    if isinstance(run.output, dict | list):
        if run.output == decode(recorded):
            return text if (parsed := decode(text)) is None else parsed
        if isinstance(run.output, dict) and recorded and recorded in run.output.values():
            return {key: text if value == recorded else value for key, value in run.output.items()}
    return text

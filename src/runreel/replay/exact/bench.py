"""Send one mixture of a good and a bad request, and say whether the reply fails."""

from collections.abc import Collection
from copy import deepcopy

from msgspec.structs import replace

from runreel import wire
from runreel.conventions.values import parsed
from runreel.model import ModelCall, Retrieval, Run, RunreelError, ToolCall
from runreel.providers import Providers
from runreel.replay.conditions import asked_tools, ending
from runreel.replay.difference import likeness
from runreel.replay.exact.documents import held
from runreel.replay.exact.mixing import Mixer
from runreel.replay.exact.replies import Replies
from runreel.replay.exact.saved import Saved, answering, load, replayable_calls, reply_text
from runreel.replay.levels import Scorer
from runreel.replay.meaning import Reader
from runreel.wire.writing import WRITERS, neutral_parameters, write_request
from runreel.wire.writing.parameters import PLACES, set_parameter


class Bench:
    def __init__(
        self,
        runs: tuple[Run, Run],
        number: int | None,
        providers: Providers,
        model: str | None,
        scorer: Scorer | None,
        allow_hosted: Collection[str],
    ) -> None:
        self.replies, self._runs, self._scorer = Replies(), runs, scorer
        self._allow_hosted = allow_hosted
        self.cost: float | None = 0.0
        self.currency = runs[1].cost.currency
        self._calls = [answering(run, replayable_calls(run, number)) for run in runs]
        self._saved = [
            load(run, [call], providers, model)[0] for run, call in zip(runs, self._calls, strict=True)
        ]
        for saved in self._saved:
            saved.target.endpoint.headers()
        good, bad = (str(saved.target) for saved in self._saved)
        self.mixer = Mixer((runs[0], self._calls[0]), (runs[1], self._calls[1]), (good, bad))
        self.notes = self.mixer.notes
        self._reader = Reader(runs)
        self._failing = self._flipped_checks(scorer) if scorer else []
        self.score = (
            " or ".join(f"{name} fails" for name in self._failing) or "the reply is nearer to the bad one"
        )
        if not scorer and self._distance(self._calls[0], self._calls[1])[:2] == (0, 0):
            raise RunreelError(
                "The two replies make the same claims, so nothing tells good from bad. "
                "Name an evaluator that does: --evaluator NAME"
            )

    def _flipped_checks(self, scorer: Scorer) -> list[str]:
        good, bad = (
            scorer(self.replies.recorded(r, [c], c)) for r, c in zip(self._runs, self._calls, strict=True)
        )
        if flipped := [name for name, passed in bad.items() if not passed and good.get(name, True)]:
            return flipped
        said = [
            ", ".join(f"{n} {'passes' if ok else 'fails'}" for n, ok in side.items()) for side in (good, bad)
        ]
        raise RunreelError(
            "No evaluator fails on the bad run alone, so no score can flip. Is the good run first?\n"
            f"  Good: {said[0] or 'none applies'}. Bad: {said[1] or 'none applies'}."
        )

    def fails(self, swapped: Collection[int], repeat: int) -> bool:
        side = self._saved[self.mixer.is_swapped("model", "model", swapped)]
        request = self.mixer.mix(swapped)
        saved = self._written(request, side, repeat)
        call = self._calls[1]
        run, _ = self.replies.replayed(self._given(saved, request), {call.span_id: saved.send()}, call)
        self.cost = None if self.cost is None or run.cost.model is None else self.cost + run.cost.model
        self.currency = run.cost.currency
        if self._scorer:
            checks = self._scorer(run)
            return any(checks.get(name) is False for name in self._failing)
        to_good, to_bad = (self._distance(recorded, run.model_calls[0]) for recorded in self._calls)
        return to_bad < to_good

    def _written(self, request: wire.Request, side: Saved, repeat: int) -> Saved:
        parameters = request.parameters
        if isinstance(seed := parameters.get("seed"), int) and parameters.get("temperature") != 0:
            parameters["seed"] = seed + repeat
            self.notes.append(
                "The seed was raised by one for each repeat, so that repeats are separate draws."
            )
        # A server's own parameters have no translation, and need none on the way back to it.
        known = (*PLACES, "schema", "tool_choice")
        theirs = {
            n
            for s in self._saved
            if s.target.endpoint == side.target.endpoint
            for n in neutral_parameters(s.read().parameters)
        }
        own = {
            name: parameters.pop(name)
            for name in list(parameters)
            if name in theirs and (name not in known or name == "top_k")
        }
        format_name = side.format_name if side.format_name in WRITERS else side.target.endpoint.chat_format
        request.model = side.target.model
        written = write_request(format_name, request)
        self.notes += written.notes
        saved = Saved(side.call, side.target, format_name, written.body, [], side.headers)
        for name, value in own.items():
            saved.body = set_parameter(format_name, side.target.model, saved.body, name, value)
        saved.check(self._allow_hosted)
        return saved

    def _given(self, saved: Saved, request: wire.Request) -> Run:
        """The bad run with this mixture's question, documents and tool results, for evaluators to read."""
        good, bad = self._runs
        chunks = list({(c.id, c.chunk_id, c.text): c for c in good.documents + bad.documents}.values())
        given = Retrieval(span_id="", name="documents", chunks=deepcopy(held(saved.body, chunks)))
        parts = [part for message in request.messages for part in message.parts]
        results = {part.id: parsed(part.response) for part in parts if part.type == "tool_call_response"}
        tools = [
            ToolCall(span_id="", name=part.name or "", arguments=part.arguments, result=results.get(part.id))
            for part in parts
            if part.type == "tool_call"
        ]
        asked = " ".join(message.text for message in request.messages if message.role == "user")
        asking = (
            good if good.question and good.question in asked and (bad.question or "") not in asked else bad
        )
        retrievals = [given] if given.chunks else []
        return replace(
            bad, question=asking.question, input=asking.input, retrievals=retrievals, tool_calls=tools
        )

    def _distance(self, recorded: ModelCall, live: ModelCall) -> tuple[int, int, float]:
        """Facts weigh more than citations. Words count only where a recorded reply has nothing else."""
        found = self._reader.compare(reply_text(recorded), reply_text(live))
        found += self._reader.compare(_asked(recorded), _asked(live), "tools")
        citations = sum(difference.kind == "document" for difference in found)
        by_words = any(difference.kind == "wording" for difference in found)
        unlike = 1 - likeness(reply_text(recorded), reply_text(live)) if by_words else 0.0
        return len(found) - citations + (ending(recorded) != ending(live)), citations, unlike


def _asked(call: ModelCall) -> list[object]:
    return [{part.name: parsed(part.arguments)} for part in asked_tools(call)]

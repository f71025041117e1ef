"""A run's model calls as requests that can be sent again."""

from collections.abc import Collection
from dataclasses import dataclass, field

from runreel import wire
from runreel.conventions.attempts import was_served
from runreel.model import Attributes, ModelCall, PromptVersion, Run, RunreelError, Span
from runreel.model import attributes as names
from runreel.providers import Providers, Target, call_model, refuse_hosted_tools
from runreel.providers.endpoint import VENDORS
from runreel.replay.conditions import generations
from runreel.sdk.prompts import note_prompts
from runreel.wire.values import Json, decode, encode, mapping
from runreel.wire.writing import write_request

_ADDRESSES = (names.URL, "http.url", "gen_ai.openai.api_base")


@dataclass
class Saved:
    """One request, in the format of the endpoint that it will go to."""

    call: ModelCall
    target: Target
    format_name: str
    body: Json
    prompts: list[PromptVersion]
    headers: dict[str, str] = field(default_factory=dict)
    stream: bool = False
    notes: list[str] = field(default_factory=list)

    def read(self) -> wire.Request:
        request = wire.FORMATS[self.format_name].read_request(self.body)
        request.model = self.target.model
        return request

    def check(self, allow_hosted: Collection[str]) -> None:
        """Raise now for whatever would keep the request from being sent."""
        refuse_hosted_tools(self.read(), allow_hosted)
        self.target.endpoint.headers()

    def send(self) -> Span:
        body = encode(self.body).encode()
        span = call_model(self.target, self.format_name, body, stream=self.stream, headers=self.headers)
        note_prompts(span.attributes, self.prompts)
        return span


def replayable_calls(run: Run, number: int | None = None) -> list[ModelCall]:
    """The requests that a model answered, or the last if none was. `number` picks one, from 1, or from -1."""
    made = generations(run)
    if not made:
        raise RunreelError(f"Run {run.run_id} made no request to a model, so there is nothing to send again.")
    calls = [call for call in made if was_served(call)] or made[-1:]
    if number is None:
        return calls
    if not 0 < abs(number) <= len(calls):
        raise RunreelError(
            f"Run {run.run_id} has no model call {number}: it has {len(calls)}, counted from 1."
        )
    return [calls[number - (number > 0)]]


def answering(run: Run, calls: list[ModelCall]) -> ModelCall:
    """The call whose reply the user saw. A check or a summary may have followed it."""
    answer = (run.answer or "").strip()
    sizes = {id(call): len(text) for call in calls if (text := reply_text(call).strip()) and text in answer}
    best = max(reversed(calls), key=lambda call: sizes.get(id(call), 0))
    return best if 2 * sizes.get(id(best), 0) >= len(answer) else calls[-1]


def reply_text(call: ModelCall) -> str:
    return call.output[0].text if call.output else ""


def load(run: Run, calls: list[ModelCall], providers: Providers, model: str | None) -> list[Saved]:
    """The stored body if the endpoint speaks its format; else one written from the messages."""
    attributes = {step.span_id: step.attributes for step in run.steps}
    return [_load(call, attributes.get(call.span_id, {}), providers, model) for call in calls]


def _load(call: ModelCall, attributes: Attributes, providers: Providers, model: str | None) -> Saved:
    format = wire.FORMATS.get(str(attributes.get(names.WIRE_FORMAT)))
    stored, url = mapping(decode(str(attributes.get(names.REQUEST_BODY)))), _address(attributes)
    if not (stored or any(message.parts for message in call.messages)):
        reason = attributes.get(names.CONTENT_DROPPED, "its library did not record it, or it has expired")
        raise RunreelError(
            f"The request of step {call.span_id} cannot be sent again: it has no content ({reason})."
        )
    recorded_model = call.requested_model or call.resolved_model
    target = providers.for_recorded(format.name if format else None, url, recorded_model, model)
    endpoint = target.endpoint
    # Few compatible servers have more than chat completions, so only the recorded one is trusted to.
    stays = format and endpoint.speaks(format.name) and (model is None or endpoint.name in VENDORS)
    if format and stored and (stays or format.name == endpoint.chat_format):
        headers = mapping(decode(str(attributes.get(names.REQUEST_HEADERS))))
        body = stored if endpoint.api == "gemini" else format.canonical(stored, url) | {"model": target.model}
        sent = {name: value for name, value in headers.items() if isinstance(value, str)}
        return Saved(call, target, format.name, body, call.prompts, sent, call.streamed)
    request = wire.Request(
        model=target.model, messages=call.messages, tools=call.tools, parameters=call.parameters
    )
    written = write_request(endpoint.chat_format, request)
    how = f"translated from {format.name}" if format and stored else "rebuilt from the recorded messages"
    notes = [f"The request was {how}, and sent as {endpoint.chat_format}.", *written.notes]
    if not call.tools and any(
        part.type == "tool_call" for m in call.messages + call.output for part in m.parts
    ):
        notes.append("The run used tools, but their declarations were not recorded, so none was on offer.")
    return Saved(call, target, endpoint.chat_format, written.body, call.prompts, notes=notes)


def _address(attributes: Attributes) -> str:
    if url := next((value for name in _ADDRESSES if isinstance(value := attributes.get(name), str)), None):
        return url
    host, port = attributes.get("server.address"), attributes.get("server.port")
    return f"//{host}{f':{port}' if port else ''}" if host else ""

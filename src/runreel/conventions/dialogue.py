"""Find the user's words and what the user saw, where the application did not state them."""

import re
from collections.abc import Sequence
from typing import Any

from runreel.conventions.attempts import is_generation
from runreel.conventions.messages import read_messages
from runreel.conventions.values import first, is_placeholder, mapping, text
from runreel.model import Message, ModelCall
from runreel.wire.values import encode

_QUESTIONS = (
    *("question", "user_question", "query", "user_query", "user_message", "user_input", "message"),
    *("utterance", "prompt", "text", "input", "q", "msg", "content", "messages"),
)
_ANSWERS = (
    *("answer", "final_answer", "final_output", "reply", "response", "output_text", "text", "output"),
    *("content", "message", "result", "completion", "messages", "choices"),
)
_NOT_WORDS = ("id", "key", "token", "lang", "language", "locale", "model", "channel", "user", "session")
_WHOLE = ("answer", "final_answer", "final_output")
_PIECES = ("delta", "token", "text", "content", "chunk", "data")
_SPOKEN = re.compile(
    r"^(?!.*(?:reason|think|tool)).*(?:delta|token|text|content|chunk|message|answer|final|done)"
)
_LEVELS = 4
_SEARCHED = 16


def question_in(arguments: Any) -> str | None:
    return _words(arguments, "user", _QUESTIONS, _LEVELS)


def answer_in(output: Any, *, yielded: bool) -> str | None:
    if yielded and isinstance(output, list) and not read_messages(output):
        return _streamed_words(output)
    return _words(output, "assistant", _ANSWERS, _LEVELS)


def question_to(calls: Sequence[ModelCall]) -> str | None:
    return next(
        (words for call in calls if is_generation(call) and (words := last(call.messages, "user"))), None
    )


def was_asked(question: str, calls: Sequence[ModelCall]) -> bool:
    """Whether a model was given these words, as far as its requests are known."""
    requests = [call.messages for call in calls[:_SEARCHED] if call.messages]
    opening = question.strip().partition("\n")[0]
    parts = (part for messages in requests for message in reversed(messages) for part in message.parts)
    return not requests or any(opening in part.content for part in parts if part.content)


def answer_of(calls: Sequence[ModelCall], output: Any) -> str | None:
    """The words of the last reply, or the structured `output` that it gave as a tool's arguments."""
    call = next((call for call in reversed(calls) if is_generation(call)), None)
    if call is None:
        return None
    if (words := last(call.output[::-1], "assistant")) or not isinstance(output, dict):
        return words
    given = [mapping(part.arguments) for message in call.output for part in message.parts]
    for data in (output, *(value for value in output.values() if isinstance(value, dict))):
        if any(arguments and arguments.items() <= data.items() for arguments in given):
            return encode(data)
    return None


def last(messages: Sequence[Message], role: str) -> str | None:
    return next((words for m in reversed(messages) if m.role == role and (words := m.text)), None)


def _words(data: Any, role: str, names: tuple[str, ...], levels: int) -> str | None:
    if isinstance(data, str):
        return data if data and not data.isspace() and not is_placeholder(data) else None
    if not levels:
        return None
    if isinstance(data, list):
        if words := last(read_messages(data), role):
            return words
        return _words(data[0], role, names, levels - 1) if len(data) == 1 else None
    if not isinstance(data, dict):
        return None
    if ("role" in data or "type" in data) and (words := last(read_messages(data), role)):
        return words
    for name in names:
        if name in data and (words := _words(data[name], role, names, levels - 1)):
            return words
    if role != "user":
        return _words(next(iter(data.values())), role, names, levels - 1) if len(data) == 1 else None
    rest = [value for name, value in data.items() if name.lower().rpartition("_")[2] not in _NOT_WORDS]
    texts = [value for value in rest if isinstance(value, str) and value.strip()]
    # Beside a code or a name, the question is the argument with the most words.
    best = max(texts, key=lambda value: len(value.split()), default=None)
    if best and len(best.split()) > 1:
        return best
    nested = (_words(value, role, names, levels - 1) for value in rest if isinstance(value, dict | list))
    return next(filter(None, nested), best if len(texts) == 1 else None)


def _streamed_words(events: list[Any]) -> str | None:
    """The text in the events that a generator yielded: a final answer if one has it, or else the pieces."""
    events = [event for event in events if isinstance(event, str | dict) and not _is_aside(event)]
    whole = (event.get(name) for event in reversed(events) if isinstance(event, dict) for name in _WHOLE)
    pieces = (text(first(event, *_PIECES)) if isinstance(event, dict) else event for event in events)
    return next(filter(None, map(text, whole)), None) or "".join(filter(None, pieces)) or None


def _is_aside(event: Any) -> bool:
    kind = text(first(event, "type", "event")) if isinstance(event, dict) else None
    return kind is not None and not _SPOKEN.search(kind)

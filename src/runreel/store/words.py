"""Cut text into the words that search knows. Stored runs and queries go through the same function.

Parts of an id such as DP-018 are words, and so is each pair of them, so that the id finds only itself.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import msgspec

from runreel.client import Trace
from runreel.model import Attributes
from runreel.model import attributes as names
from runreel.store.folding import fold

LONG_TEXT = 20_000
MANY_WORDS = 100_000  # characters; in less, the engine drops repeats faster than Python can
_JOINT = "·"  # the index splits at ASCII punctuation only

# What every run carries would make every run a match.
_UNSEARCHED = frozenset(
    {
        *(names.TOOL_DEFINITIONS, names.TOOL_DESCRIPTION, names.TOOL_PARAMETERS, names.PROMPT_TEMPLATES),
        *(names.REQUEST_HEADERS, names.RESPONSE_HEADERS, names.OUTPUT_PIECES, names.MASKED),
    }
)
# A raw body is searched only where its messages were not read out of it.
_READ_INTO = {
    names.REQUEST_BODY: names.INPUT_MESSAGES,
    names.RESPONSE_BODY: names.OUTPUT_MESSAGES,
    names.RESPONSE_EVENTS: names.OUTPUT_MESSAGES,
}

_BASE64 = re.compile(r"[A-Za-z0-9+/]{512,}")


def words(text: str) -> str:
    """The words of `text`, with spaces between them."""
    text = fold(" ".join(set(text.split())) if len(text) > MANY_WORDS else text)
    return " ".join([text.replace("-", " "), *_pairs(text)])


def _pairs(text: str) -> Iterator[str]:
    for before, after in pairwise(text.split("-")):
        left, right = before.rpartition(" ")[2], after.partition(" ")[0]
        if left and right and not (left + right).isalpha():
            yield f"{left}{_JOINT}{right}"


def words_of_trace(trace: Trace) -> str:
    texts: set[str] = set()
    for span in trace.spans:
        texts.update((span.name, span.status_message))
        _collect(_searched(span.attributes), texts)
        for event in span.events:
            _collect(event.attributes, texts)
    for record in trace.logs:
        _collect([record.body, record.attributes], texts)
    texts.update(score.explanation for score in trace.scores if score.explanation)
    return words(" ".join(texts))


def _searched(attributes: Attributes) -> list[Any]:
    return [
        value
        for name, value in attributes.items()
        if name not in _UNSEARCHED and _READ_INTO.get(name) not in attributes
    ]


def _collect(value: Any, texts: set[str]) -> None:
    """Gather the strings in `value`. JSON inside a string is opened where escapes would hide its words."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            if "\\" in value and value[0] in '[{"':
                try:
                    waiting.append(msgspec.json.decode(value))
                    continue
                except (msgspec.DecodeError, RecursionError):
                    pass
            texts.add(_BASE64.sub(" ", value) if len(value) > LONG_TEXT else value)
        elif isinstance(value, dict):
            waiting.extend(value.values())
        elif isinstance(value, list):
            waiting.extend(value)
        elif isinstance(value, int | float):
            texts.add(str(value))

"""What of each retrieved chunk reached the model."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate

from runreel.diagnose import currency
from runreel.diagnose.terms import stems
from runreel.evals.sample import as_text
from runreel.model import Chunk, ModelCall, Retrieval, Run
from runreel.replay.claims import Claim, read_claims


@dataclass
class Passage:
    """A retrieved chunk, split into what reached the model and what did not."""

    retrieval: Retrieval
    chunk: Chunk
    given: str
    lost: str

    @cached_property
    def stems(self) -> set[str]:
        return stems(f"{self.chunk.metadata.get('title') or ''} {self.chunk.text}")

    @cached_property
    def words(self) -> set[str]:
        return {stem for stem in self.stems if stem.isalpha()}

    @cached_property
    def given_stems(self) -> set[str]:
        return stems(self.given) if self.lost else self.stems

    @cached_property
    def claims(self) -> list[Claim]:
        return read_claims(self.given)

    @cached_property
    def edition(self) -> dict[str, list[int]]:
        return currency.edition(self.chunk.metadata)

    @property
    def index(self) -> str:
        return self.retrieval.index or self.retrieval.name


def request_text(call: ModelCall, *, own_words: bool = True) -> str:
    """All that a request said. Without `own_words`, what the model itself said in this turn is left out."""
    asked_at = max(
        (at for at, message in enumerate(call.messages) if message.role == "user" and message.text), default=0
    )
    return "\n".join(
        as_text(part.content or part.response or part.arguments)
        for at, message in enumerate(call.messages)
        if own_words or at <= asked_at or message.role != "assistant"
        for part in message.parts
    )


def passages_of(run: Run) -> Iterator[Passage]:
    calls = {call.span_id: call for call in run.model_calls}

    @cache
    def letters_sent(span_id: str) -> str:
        return re.sub(r"\\[nrt]|\W+?", "", request_text(calls[span_id]))

    for found in run.retrievals:
        for chunk in found.chunks:
            if not (text := chunk.text):
                continue
            cut = len(text) if (chunk.position if found.model_span_id else chunk.returned) else 0
            if cut and chunk.truncated and found.model_span_id in calls:
                cut = _end_of_sent(text, letters_sent(found.model_span_id))
            yield Passage(found, chunk, text[:cut], text[cut:])


def _end_of_sent(text: str, letters: str) -> int:
    """Where the first word of `text` begins that the request lacks."""
    words = list(re.finditer(r"\w+", text))
    whole, ends = "".join(word[0] for word in words), list(accumulate(len(word[0]) for word in words))
    kept = bisect_left(ends, True, key=lambda end: whole[:end] not in letters)
    return words[kept].start() if kept < len(words) else len(text)

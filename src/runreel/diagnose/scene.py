"""A run as the rules see it: what was asked, what the model was given, and what is wrong with the answer."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import accumulate
from typing import Any

import msgspec

from runreel.diagnose import wording
from runreel.diagnose.leeway import implausible
from runreel.diagnose.options import Options
from runreel.diagnose.terms import Focus, stems
from runreel.evals.sample import as_text
from runreel.evals.support import MOST_DOUBTED, source_claims, unsupported
from runreel.model import Chunk, ModelCall, Retrieval, Run, ToolCall
from runreel.model.score import standing
from runreel.replay.claims import Claim, read_claims, unmatched

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_ERROR_TEXT = re.compile(
    r"\s*(?:(?:\w*error|exception|traceback|ошибка|қате)\b"
    r"|(?:http )?[45]\d\d:? (?:bad|unauth|forbid|not found|too many|internal|service|gateway)"
    r"|(?:request |connection )?timed? ?out\b"
    r"|service (?:is )?(?:temporarily )?unavailable|(?:failed|unable) to "
    r"|(?:could ?n[o']t|cannot) (?:connect|reach)|не удалось"
    r"|сервис (?:временно )?недоступен)",
    re.I,
)
_STATUS_FIELDS = ("status", "status_code", "statusCode", "http_status")
_ERROR_STATUS = re.compile(r"error|timeout|[45]\d\d", re.I)
MOST_READ = 100_000
"""Characters of the sources that are always searched for figures."""
SAME_QUESTION = 0.7
LONGEST_TURN = 600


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
    def given_stems(self) -> set[str]:
        return stems(self.given) if self.lost else self.stems

    @cached_property
    def claims(self) -> list[Claim]:
        return read_claims(self.given)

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


class Scene:
    def __init__(self, run: Run, expected: Any, good: Sequence[Run], options: Options) -> None:
        self.run, self.good, self.options = run, good, options
        self.question, self.answer = run.question or "", run.answer or ""
        self.calls = [
            call for call in run.model_calls if call.operation not in ("embeddings", "count_tokens")
        ]
        self.answering = next((call for call in reversed(self.calls) if not call.error), None)
        """The last model call that was served."""
        self.answer_span_id = self.answering.span_id if self.answering else run.root_span_id
        self.scores = standing(run.scores)
        self.expected = as_text(expected)
        self._by_span = {call.span_id: call for call in self.calls}
        self._sent: dict[str, str] = {}
        self.passages = [self._passage(found, c) for found in run.retrievals for c in found.chunks if c.text]
        topic = self.question
        for stand_in in {masked.stand_in for step in run.steps for masked in step.masked}:
            topic = topic.replace(stand_in, " ")
        self.focus = Focus(topic, [passage.stems for passage in self.passages])

    @cached_property
    def earlier(self) -> list[str]:
        """The user's last turns before this one, which a follow-up question leans on."""
        messages = self.answering.messages if self.answering else []
        turns = [message.text for message in messages if message.role == "user" and message.text]
        return [turn for turn in turns[-3:-1] if len(turn) <= LONGEST_TURN]

    @cached_property
    def given(self) -> list[Passage]:
        return [passage for passage in self.passages if passage.given]

    @cached_property
    def results(self) -> list[ToolCall]:
        """The tool calls that gave the model something."""
        return [
            call
            for call in self.run.tool_calls
            if call.result not in (None, "", [], {}) and not failure(call)
        ]

    @cached_property
    def sources(self) -> str:
        """Everything that the answer may rest on; empty where the model's requests were not recorded."""
        requests = [request_text(call, own_words=False) for call in self.calls[-8:] if call.messages]
        if not requests and not self.given and not self.results:
            return ""
        declared = [as_text(self.answering.tools)] if self.answering else []
        results = [as_text([call.arguments, call.result]) for call in self.results]
        lines = "\n".join([self.question, *requests, *declared, *results, *(p.given for p in self.given)])
        return "\n".join(dict.fromkeys(lines.splitlines()))

    @cached_property
    def searched(self) -> str:
        """The sources; of long ones, the end and the lines that hold digits of the answer's figures."""
        if len(self.sources) <= MOST_READ:
            return self.sources
        stated = [*self.claims, *read_claims(self.expected)][:200]
        wanted = {max(re.findall(r"\d+", claim.text), key=len, default=claim.text)[:3] for claim in stated}
        pattern = re.compile("|".join(map(re.escape, wanted)))
        lines = [line for line in self.sources[:-MOST_READ].splitlines() if wanted and pattern.search(line)]
        return "\n".join([*lines, self.sources[self.sources.rfind("\n", 0, -MOST_READ) + 1 :]])

    @cached_property
    def known(self) -> list[Claim]:
        return source_claims(self.searched)

    @cached_property
    def alike(self) -> list[Run]:
        """Good runs that were asked much the same and gave an answer."""
        return [
            run
            for run in self.good
            if self.focus.cover(asked := stems(run.question or "")) >= SAME_QUESTION
            and len(asked & self.focus.weights.keys()) >= SAME_QUESTION * len(asked)
            and not (run.signals.no_data or wording.gives_up(run.answer or ""))
        ]

    @cached_property
    def likeliest(self) -> list[Passage]:
        """The given documents that share most words with the answer: all of them, unless the run is long."""
        said = stems(self.answer)
        return nlargest(50, self.given, key=lambda passage: len(said & passage.given_stems))

    @cached_property
    def rests_on(self) -> Passage | None:
        """The given document that the answer cites or takes most of its words from."""
        if self.declined:
            return None
        cited = {claim.value for claim in self.claims if claim.kind == "document"}
        said = {stem for stem in stems(self.answer) if stem.isalpha()}
        best = max(self.given, key=lambda p: (p.chunk.id in cited, len(said & p.given_stems)), default=None)
        borrows = best and len(said & best.given_stems) >= max(2, len(said) / 2)
        return best if best and (borrows or best.chunk.id in cited) else None

    @cached_property
    def quotes_a_document(self) -> bool:
        """The answer has figures, and the given documents hold every one."""
        stated = unmatched([claim for claim in self.claims if claim.unit], read_claims(self.question))
        return bool(stated) and not unmatched(stated, [claim for p in self.likeliest for claim in p.claims])

    @cached_property
    def best_cover(self) -> float:
        """How much of the question the best single source that the model had speaks of."""
        held = [passage.given_stems for passage in self.given] + self._result_stems
        return max(map(self.focus.cover, held), default=0.0)

    @cached_property
    def given_stems(self) -> set[str]:
        return set().union(*(passage.given_stems for passage in self.given), *self._result_stems)

    @cached_property
    def claims(self) -> list[Claim]:
        """What the model stated. Words that the application added afterwards are not its claims."""
        ids = {chunk.id for found in self.run.retrievals for chunk in found.chunks}
        ids |= set(wording.cited_ids(self.answer, ids)) if self.run.retrievals else set()
        stated = read_claims(self.answer, ids)
        written = "\n".join(message.text for call in self.calls for message in call.output)
        if not written or self.answer in written:
            return stated
        added = unmatched(stated, read_claims(written, ids))
        return unmatched(stated, added)

    @cached_property
    def unsupported(self) -> list[Claim]:
        """Numbers, dates and codes in no source. An answer that was meant to rest on none has none."""
        grounded = self.run.retrievals or self.run.tool_calls or any(call.tools for call in self.calls)
        if not self.sources or not (grounded or self.judged_bad or len(self.known) > 1):
            return []
        stated = [claim for claim in self.claims if claim.kind != "document"]
        asked = "\n".join([self.question, *reversed(self.earlier)])
        left = unsupported(stated, self.searched, asked, today=self.run.started_at.date())
        if self.judged_bad or not left:
            return left
        messages = self.answering.messages if self.answering else []
        replies = [message.text for message in messages if message.role == "assistant"][-2:]
        spoken = unmatched(stated, left) + read_claims("\n".join([asked, *replies]))
        used = source_claims("\n".join(as_text(call.result) for call in self.results[-3:]))
        if passage := self.rests_on or (None if used else next(iter(self.likeliest), None)):
            used += passage.claims
        return implausible(left[:MOST_DOUBTED], self.answer, spoken, used)

    @cached_property
    def missed(self) -> list[Claim]:
        """What the expected answer states and this one does not."""
        return unmatched(read_claims(self.expected), read_claims(f"{self.answer}\n{self.question}"))

    @cached_property
    def judged_bad(self) -> bool:
        return any(score.passed is False for score in self.scores) or bool(self.missed)

    @cached_property
    def declined(self) -> bool:
        """The answer says that it lacks the information, and not merely for a part of the question."""
        if not (self.run.signals.no_data or wording.gives_up(self.answer)) or wording.out_of_scope(
            self.answer
        ):
            return False
        figures = [claim for claim in self.claims if claim.unit]
        offered = unmatched(figures, read_claims(self.question))
        return not offered or bool(unmatched(offered, self.known))

    @cached_property
    def empty_handed(self) -> bool:
        """It declines, or regrets and takes nothing from its sources. No fault alone, it bears one out."""
        took = self.rests_on or any(claim.unit or claim.kind == "date" for claim in self.claims)
        return self.declined or (
            wording.regrets(self.answer) and not (took or wording.out_of_scope(self.answer))
        )

    @property
    def answer_in_doubt(self) -> bool:
        return self.judged_bad or self.declined or bool(self.unsupported)

    @property
    def troubled(self) -> bool:
        return self.answer_in_doubt or self.run.outcome in ("failed", "timeout", "partial")

    @cached_property
    def _result_stems(self) -> list[set[str]]:
        described = {tool.name: tool.description for call in self.calls for tool in call.tools}
        return [
            stems(as_text([call.name, described.get(call.name), call.arguments, call.result]))
            for call in self.results
        ]

    def _passage(self, found: Retrieval, chunk: Chunk) -> Passage:
        text = chunk.text or ""
        if not (chunk.position if found.model_span_id else chunk.returned):
            return Passage(found, chunk, "", text)
        call = self._by_span.get(found.model_span_id or "")
        if not chunk.truncated or call is None:
            return Passage(found, chunk, text, "")
        if call.span_id not in self._sent:
            self._sent[call.span_id] = re.sub(r"\\[nrt]|\W+?", "", request_text(call))
        sent, words = self._sent[call.span_id], list(re.finditer(r"\w+", text))
        whole, ends = "".join(word[0] for word in words), list(accumulate(len(word[0]) for word in words))
        kept = bisect_left(ends, True, key=lambda end: whole[:end] not in sent)
        cut = words[kept].start() if kept < len(words) else len(text)
        return Passage(found, chunk, text[:cut], text[cut:])


def failure(call: ToolCall) -> str | None:
    """A tool's error, whether it was raised or returned."""
    if call.error or call.refused:
        return call.error or call.refused
    result = call.result if call.raw_result is None else call.raw_result
    if isinstance(result, str) and result.startswith("{"):
        with suppress(msgspec.DecodeError, RecursionError):
            result = msgspec.json.decode(result)
    if not isinstance(result, dict):
        return result if isinstance(result, str) and _ERROR_TEXT.match(result) else None
    failed = (
        any(result.get(name) is False for name in ("success", "ok"))
        or any(result.get(name) for name in ("error", "errors", "isError", "is_error"))
        or any(_ERROR_STATUS.fullmatch(str(result[name])) for name in _STATUS_FIELDS if name in result)
    )
    return as_text(result) if failed else None


def excerpt(text: str, focus: Focus, length: int = 300) -> str:
    """The part of `text` that says most about the question."""
    if len(text) <= length:
        return text.strip()
    best = max(_SENTENCE_END.split(text), key=lambda sentence: focus.cover(stems(sentence)))
    at = text.find(best)
    return ("…" if at else "") + text[at : at + length].strip() + ("…" if at + length < len(text) else "")

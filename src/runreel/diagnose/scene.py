"""A run as the rules see it: what was asked, what the model was given, and what is wrong with the answer."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from heapq import nlargest
from typing import Any, TypeVar, cast

from runreel.diagnose import wording
from runreel.diagnose.leeway import implausible, in_major_units
from runreel.diagnose.options import Options
from runreel.diagnose.passages import Passage, passages_of, request_text
from runreel.diagnose.replies import failure
from runreel.diagnose.terms import Focus, stems
from runreel.evals.sample import as_text
from runreel.evals.support import MOST_DOUBTED, source_claims, unsupported
from runreel.model import Run, ToolCall
from runreel.model.score import standing
from runreel.replay.claims import Claim, read_claims, unmatched

_DIGITS = re.compile(r"\d(?:[\d.,:]*\d)?")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
MOST_READ = 100_000
"""Characters of the sources that are always searched for figures."""
MOST_USED = 10_000
"""Characters of a source whose figures may be the operands of looser arithmetic."""
SAME_QUESTION = 0.7
LONGEST_TURN = 600
T = TypeVar("T")


class Scene:
    def __init__(self, run: Run, expected: Any, options: Options) -> None:
        self.run, self.options = run, options
        self.good: Sequence[Run] = ()
        self.question, self.answer = run.question or "", run.answer or ""
        self.calls = [
            call for call in run.model_calls if call.operation not in ("embeddings", "count_tokens")
        ]
        self.answering = next((call for call in reversed(self.calls) if not call.error), None)
        """The last model call that was served."""
        self.answer_span_id = self.answering.span_id if self.answering else run.root_span_id
        self.scores = standing(run.scores)
        self.expected = as_text(expected)
        self.readings: dict[object, object] = {}
        self.passages = list(passages_of(run))

    def compare_with(self, good: Sequence[Run]) -> None:
        """What has been read of the run itself is kept."""
        self.good = good
        self.readings.clear()

    @cached_property
    def focus(self) -> Focus:
        topic = self.question
        for stand_in in {masked.stand_in for step in self.run.steps for masked in step.masked}:
            topic = topic.replace(stand_in, " ")
        return Focus(topic, [passage.stems for passage in self.passages])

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
        results += [in_major_units(result) for result in results if len(result) <= MOST_USED]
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

    @property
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
    def said(self) -> set[str]:
        """The stems of the answer's words."""
        return {stem for stem in stems(self.answer) if stem.isalpha()}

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
        said = self.said
        best = max(self.given, key=lambda p: (p.chunk.id in cited, len(said & p.given_stems)), default=None)
        borrows = best and len(said & best.given_stems) >= max(2, len(said) / 2)
        return best if best and (borrows or best.chunk.id in cited) else None

    @cached_property
    def quotes_a_document(self) -> bool:
        """The answer has figures, and the given documents hold at least half of them."""
        stated = unmatched([claim for claim in self.claims if claim.unit], read_claims(self.question))
        held = [claim for passage in self.likeliest for claim in passage.claims] if stated else []
        return bool(stated) and 2 * len(unmatched(stated, held)) <= len(stated)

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
        folded = self.answer.casefold()
        ids = {name for name in ids if name.casefold() in folded}
        stated = read_claims(self.answer, ids)
        written = "\n".join(message.text for call in self.calls for message in call.output)
        if not written or self.answer in written:
            return stated
        added = unmatched(stated, read_claims(written, ids))
        return unmatched(stated, added)

    @cached_property
    def unsupported(self) -> list[Claim]:
        """Numbers, dates and codes in no source. An answer that was meant to rest on none has none."""
        stated = [claim for claim in self.claims if claim.kind != "document"]
        if not stated or not self.sources or _copied(stated, self.sources):
            return []
        grounded = self.run.retrievals or self.run.tool_calls or any(call.tools for call in self.calls)
        if not (grounded or self.judged_bad or len(self.known) > 1):
            return []
        asked = "\n".join([self.question, *reversed(self.earlier)])
        left = unsupported(stated, self.searched, asked, today=self.run.started_at.date())
        if self.judged_bad or not left:
            return left
        messages = self.answering.messages if self.answering else []
        replies = [message.text for message in messages if message.role == "assistant"][-2:]
        spoken = unmatched(stated, left) + read_claims("\n".join([asked, *replies]))
        results = [as_text(part) for call in self.results[-3:] for part in (call.arguments, call.result)]
        used = [in_major_units(result) or result for result in results]
        if passage := self.rests_on or (None if used else next(iter(self.likeliest), None)):
            used.append(passage.given)
        return implausible(left[:MOST_DOUBTED], self.answer, spoken, "\n".join(used)[:MOST_USED])

    @cached_property
    def missed(self) -> list[Claim]:
        """What the expected answer states and this one does not."""
        wanted = read_claims(self.expected)
        return unmatched(wanted, read_claims(f"{self.answer}\n{self.question}")) if wanted else []

    @cached_property
    def judged_bad(self) -> bool:
        return any(score.passed is False for score in self.scores) or bool(self.missed)

    @cached_property
    def declined(self) -> bool:
        """The answer says that it lacks the information, and not merely for a part of the question."""
        gives_up = self.run.signals.no_data or wording.gives_up(self.answer)
        if not gives_up or wording.out_of_scope(self.answer):
            return False
        figures = [claim for claim in self.claims if claim.unit]
        offered = unmatched(figures, read_claims(self.question))
        return not offered or bool(unmatched(offered, self.known))

    @cached_property
    def empty_handed(self) -> bool:
        """It declines, or regrets and takes nothing from its sources. No fault alone, it bears one out."""
        if self.declined or not wording.regrets(self.answer) or wording.out_of_scope(self.answer):
            return self.declined
        return not (any(claim.unit or claim.kind == "date" for claim in self.claims) or self.rests_on)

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


def once(rule: Callable[[Scene], T]) -> Callable[[Scene], T]:
    """For a reading of the scene that several rules ask for."""

    @wraps(rule)
    def remembered(scene: Scene) -> T:
        if rule not in scene.readings:
            scene.readings[rule] = rule(scene)
        return cast(T, scene.readings[rule])

    return remembered


def _copied(stated: list[Claim], sources: str) -> bool:
    """Each claim stands where the sources first have its digits. That spares reading all the rest."""
    around = []
    for claim in stated[:MOST_DOUBTED]:
        digits = _DIGITS.search(claim.text)
        at = sources.find(claim.text)
        if at < 0 and (not digits or (at := sources.find(digits[0])) < 0):
            return False
        around.append(sources[max(0, at - 16) : at + len(claim.text) + 16])
    return not unmatched(stated, read_claims(" ;\n; ".join(around)))


def excerpt(text: str, focus: Focus, length: int = 300) -> str:
    """The part of `text` that says most about the question."""
    if len(text) <= length:
        return text.strip()
    best = max(_SENTENCE_END.split(text), key=lambda sentence: focus.cover(stems(sentence)))
    at = text.find(best)
    return ("…" if at else "") + text[at : at + length].strip() + ("…" if at + length < len(text) else "")

"""Judges of what was looked up. They never see the answer, so a fluent one cannot sway them."""

from typing import Annotated

from msgspec import Meta

from runreel.evals.evaluator import EvaluatorError, Result
from runreel.evals.judges.asking import TEXT, Json, ModelJudge, one_of, record
from runreel.evals.judges.judge import sources_of
from runreel.evals.sample import Sample

MOST_CHUNKS = 100


class Relevance(ModelJudge, kw_only=True):
    axis: str = "retrieval"
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    """The least share of relevant chunks that passes."""

    task = (
        "A search returned `chunks` for `question`. Judge each chunk on its own. It is relevant if it holds "
        "something that helps to answer the question. One that only shares its topic or its words is "
        "irrelevant."
    )

    def evaluate(self, sample: Sample) -> Result | None:
        span_id, found = _returned(sample)
        if not found:
            return None
        if len(found) > MOST_CHUNKS:
            raise EvaluatorError(f"There are {len(found):,} chunks to judge; the limit is {MOST_CHUNKS}.")
        ids = {f"chunk_{n}": id for n, (id, _) in enumerate(found, 1)}
        chunks = {name: text for name, (_, text) in zip(ids, found, strict=True)}
        verdict = record(reason=TEXT, verdict=one_of("relevant", "irrelevant"))

        def read(reply: Json) -> Result:
            judged = [
                {"id": id, "relevant": reply[name]["verdict"] == "relevant", "reason": reply[name]["reason"]}
                for name, id in ids.items()
            ]
            idle = [str(chunk["id"]) for chunk in judged if not chunk["relevant"]]
            value = (len(judged) - len(idle)) / len(judged)
            return Result(
                passed=None if self.threshold is None else value >= self.threshold,
                value=value,
                explanation=f"{len(judged) - len(idle)} of {len(judged)} chunks bear on the question."
                + (f" These do not: {', '.join(idle)}." if idle else ""),
                span_id=span_id,
                details={"chunks": judged},
            )

        material = self.masked(sample, question=sample.question, chunks=chunks)
        return self.ask(sample, material, record(**dict.fromkeys(ids, verdict)), read)


def _returned(sample: Sample) -> tuple[str | None, list[tuple[str, str]]]:
    """The one retrieval step that is judged, if it is one, and the ids and texts of the chunks."""
    retrievals = sample.run.retrievals if sample.run else []
    if not retrievals:
        texts = sample.case.context if sample.run and sample.case else [] if sample.run else sample.context
        return None, [(str(n), text) for n, text in enumerate(texts, 1)]
    retrievals = [found for found in retrievals if found.span_id == sample.span_id] or retrievals
    chunks = [chunk for found in retrievals for chunk in found.chunks if chunk.returned]
    named = [(c.chunk_id or c.id or str(n), c.text) for n, c in enumerate(chunks, 1) if c.text]
    return retrievals[0].span_id if len(retrievals) == 1 else None, list(dict.fromkeys(named))


class ContextSufficient(ModelJudge, kw_only=True):
    axis: str = "retrieval"

    task = (
        "Decide whether a careful reader could answer `question` in full from `context` alone, with no other "
        "knowledge. If so it is sufficient. If a fact that the question asks for is missing it is "
        "insufficient, and your reason names that fact."
    )

    def evaluate(self, sample: Sample) -> Result | None:
        if (sources := sources_of(sample)) is None:
            return None
        if not sources:
            return Result(passed=False, explanation="Nothing that was looked up reached the model.", cost=0.0)
        return self.ask(
            sample,
            self.masked(sample, question=sample.question, context=sources),
            record(reason=TEXT, verdict=one_of("sufficient", "insufficient")),
            lambda reply: Result(passed=reply["verdict"] == "sufficient", explanation=reply["reason"]),
        )


EVALUATORS = {"relevance": Relevance, "context_sufficient": ContextSufficient}

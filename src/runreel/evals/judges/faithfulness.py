"""The share of an answer's claims that its context supports.

The judge must account for every sentence by its number, so none is passed over, and what is reported as
unsupported is the answer's own wording.
"""

from typing import Annotated

from msgspec import Meta

from runreel.evals.evaluator import EvaluatorError, Result
from runreel.evals.judges.asking import TEXT, Json, ModelJudge, one_of, record
from runreel.evals.judges.judge import sources_of, support
from runreel.evals.judges.statements import sentences
from runreel.evals.sample import Sample

MOST_PARTS = 40
_CLAIM = record(claim=TEXT, reason=TEXT, verdict=one_of("supported", "unsupported", "no_claim"))


class Faithfulness(ModelJudge, kw_only=True):
    axis: str = "faithfulness"
    threshold: Annotated[float, Meta(ge=0, le=1)] = 1.0
    """The least share of supported claims that passes."""

    task = (
        "`answer` is an assistant's reply to `question`, in numbered parts. List the factual claims of each "
        "part, and check each against `context`. A claim is supported if the context states it or it follows "
        "from the context and the question, as by arithmetic. It is unsupported if the context contradicts "
        "it or is silent on it, even if you know it to be true. A greeting, a question, a heading or an "
        "admission that something is not known is no_claim."
    )

    def evaluate(self, sample: Sample) -> Result | None:
        if (sources := sources_of(sample)) is None or not sample.answer.strip():
            return None
        material = self.masked(sample, question=sample.question, context=sources, answer=sample.answer)
        parts = {f"part_{n}": part for n, part in enumerate(_parts(material["answer"]), 1)}
        schema = record(**{name: {"type": "array", "items": _CLAIM, "minItems": 1} for name in parts})
        return self.ask(
            sample, material | {"answer": parts}, schema, lambda reply: self._result(reply, parts)
        )

    def _result(self, reply: Json, parts: dict[str, str]) -> Result:
        claims = [
            {"sentence": part, **{field: claim[field] for field in _CLAIM["required"]}}
            for name, part in parts.items()
            for claim in reply[name]
            if claim["verdict"] != "no_claim"
        ]
        faults = [(one["sentence"], one["reason"]) for one in claims if one["verdict"] == "unsupported"]
        return support(len(claims), "claims", faults, self.threshold, claims=claims)


def _parts(answer: str) -> list[str]:
    """Sentences, or runs of them where there are too many for one reply's schema."""
    spans, end = [], 0
    for sentence in sentences(answer):
        start = answer.index(sentence, end)
        spans.append((start, end := start + len(sentence)))
    if not spans:
        raise EvaluatorError("The answer has no text to judge.")
    size = -(-len(spans) // MOST_PARTS)
    return [answer[spans[at][0] : spans[at : at + size][-1][1]] for at in range(0, len(spans), size)]


EVALUATORS = {"faithfulness": Faithfulness}

"""Judges of the answer as a whole: against a rubric, and against the expected answer."""

from typing import Annotated

from msgspec import Meta

from runreel.evals.evaluator import EvaluatorError, Result
from runreel.evals.judges.asking import TEXT, Json, ModelJudge, one_of, record
from runreel.evals.sample import Sample, as_text


class Rubric(ModelJudge, kw_only=True):
    rubric: str = ""
    """A case's own `rubric` is added to it."""
    graded: bool = False
    """Ask for a value from 0 to 1 in place of pass or fail."""
    threshold: Annotated[float, Meta(ge=0, le=1)] | None = None
    """The least grade that passes."""

    shorthand = "rubric"
    task = (
        "Decide whether `answer`, an assistant's reply to `question`, meets every point of the rubric. "
        "`context` is what the assistant had looked up, and `expected` a reference answer. "
        "Judge by the rubric alone: length, confidence and style count only if it says so."
    )

    def __post_init__(self) -> None:
        self.rubric = "\n".join(line.rstrip() for line in self.rubric.strip().splitlines())
        self.graded |= self.threshold is not None
        super().__post_init__()

    def evaluate(self, sample: Sample) -> Result | None:
        own = sample.case.rubric if sample.case else None
        if not (rubric := "\n".join(filter(None, [self.rubric, own]))):
            return None
        extra = {"context": sample.context, "expected": as_text(sample.expected)}
        present = {name: value for name, value in extra.items() if value}
        material = self.masked(
            sample, question=sample.question, **present, answer=sample.answer, rubric=rubric
        )
        rubric = material.pop("rubric")
        if self.graded:
            grade = {"type": "number", "description": "From 0 (meets nothing) to 1 (meets everything)."}
            return self.ask(sample, material, record(reason=TEXT, score=grade), self._grade, rubric)
        return self.ask(
            sample,
            material,
            record(reason=TEXT, verdict=one_of("pass", "fail")),
            lambda reply: Result(passed=reply["verdict"] == "pass", explanation=reply["reason"]),
            rubric,
        )

    def _grade(self, reply: Json) -> Result:
        if not 0 <= (value := reply["score"]) <= 1:
            raise EvaluatorError(f"The judge gave {value} on a scale from 0 to 1.")
        passed = None if self.threshold is None else value >= self.threshold
        return Result(passed=passed, value=float(value), explanation=reply["reason"])


class Correctness(ModelJudge, kw_only=True):
    task = (
        "Decide whether `answer`, an assistant's reply to `question`, says what `expected` says. "
        "It is correct if it gives every fact of `expected` that the question asks for and contradicts none. "
        "Wording, language, order and further detail do not matter. "
        "A different number, date or name, a choice of several answers, or no answer, is incorrect."
    )

    def evaluate(self, sample: Sample) -> Result | None:
        if sample.expected is None:
            return None
        expected = as_text(sample.expected)
        return self.ask(
            sample,
            self.masked(sample, question=sample.question, expected=expected, answer=sample.answer),
            record(reason=TEXT, verdict=one_of("correct", "incorrect")),
            lambda reply: Result(passed=reply["verdict"] == "correct", explanation=reply["reason"]),
        )


EVALUATORS = {"rubric": Rubric, "correctness": Correctness}

"""Checks on the answer's text."""

import re
import unicodedata
from functools import cached_property
from typing import Any

from runreel.evals.evaluator import Evaluator, Result
from runreel.evals.sample import Sample, as_text
from runreel.evals.values import same

_BEGUN = re.compile(r"\d[.,]?\Z")
_MORE_DIGITS = re.compile(r"\d|[.,](?!00?(?!\d))\d")
_MORE_DECIMALS = re.compile(r"0*[1-9]")


def _folded(text: str, ignore_case: bool) -> str:
    text = unicodedata.normalize("NFC", re.sub("[\xa0\u202f]", " ", text.replace("\r\n", "\n"))).strip()
    return text.casefold() if ignore_case else text


def _holds(answer: str, text: str) -> bool:
    """A number is not found inside another: 4% is not in 14%, nor 12 in 12.8. But 12.8 is in 12.80."""
    at = -1
    while (at := answer.find(text, at + 1)) >= 0:
        begins = not (text[0].isdigit() and _BEGUN.search(answer, max(0, at - 2), at))
        goes_on = _MORE_DECIMALS if re.search(r"\d[.,]\d\d?\Z", text) else _MORE_DIGITS
        if begins and not (text[-1].isdigit() and goes_on.match(answer, at + len(text))):
            return True
    return False


class Equals(Evaluator, kw_only=True):
    """The output is the expected one, apart from space around text and the spelling of JSON."""

    value: Any = None
    ignore_case: bool = False

    shorthand = "value"

    def evaluate(self, sample: Sample) -> Result | None:
        expected = sample.expected if self.value is None else self.value
        if expected is None:
            return None
        if isinstance(expected, str) and isinstance(sample.output, str):
            passed = _folded(expected, self.ignore_case) == _folded(sample.output, self.ignore_case)
        else:
            passed = same(sample.output, expected)
        return Result(passed=passed, explanation=None if passed else f"Expected {as_text(expected)!r}.")


class Contains(Evaluator, kw_only=True):
    """The answer holds the expected text, or every text of a list; with `any`, one of them."""

    value: Any = None
    any: bool = False
    ignore_case: bool = False

    shorthand = "value"

    def found(self, sample: Sample) -> dict[str, bool]:
        wanted = sample.expected if self.value is None else self.value
        texts = [as_text(text) for text in (wanted if isinstance(wanted, list) else [wanted])]
        answer = _folded(sample.answer, self.ignore_case)
        return {text: _holds(answer, _folded(text, self.ignore_case)) for text in texts if text.strip()}

    def evaluate(self, sample: Sample) -> Result | None:
        if not (found := self.found(sample)):
            return None
        passed = any(found.values()) if self.any else all(found.values())
        missing = ", ".join(repr(text) for text, there in found.items() if not there)
        return Result(passed=passed, explanation=None if passed else f"The answer lacks {missing}.")


class Excludes(Contains, kw_only=True):
    """The answer holds none of the texts."""

    value: Any

    def evaluate(self, sample: Sample) -> Result | None:
        present = ", ".join(repr(text) for text, there in self.found(sample).items() if there)
        return Result(passed=not present, explanation=f"The answer holds {present}." if present else None)


class Pattern(Evaluator, kw_only=True):
    """A regular expression matches somewhere in the answer; with `absent`, nowhere."""

    value: str | None = None
    absent: bool = False
    ignore_case: bool = False

    shorthand = "value"

    def __post_init__(self) -> None:
        try:
            _ = self.compiled
        except re.error as error:
            raise ValueError(f"{self.value!r} is no regular expression: {error}") from None

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.value or "", re.IGNORECASE if self.ignore_case else 0)

    def evaluate(self, sample: Sample) -> Result | None:
        if self.value is None and sample.expected is None:
            return None
        pattern = self.compiled if self.value else re.compile(as_text(sample.expected), self.compiled.flags)
        if bool(pattern.search(sample.answer)) != self.absent:
            return Result(passed=True)
        verb = "matches" if self.absent else "does not match"
        return Result(passed=False, explanation=f"The answer {verb} {pattern.pattern}")


EVALUATORS = {"equals": Equals, "contains": Contains, "excludes": Excludes, "pattern": Pattern}

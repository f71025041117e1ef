"""Early signs of trouble that need no evaluator. They are rules of thumb, for trends and filters."""

import re
from collections.abc import Sequence
from itertools import pairwise

from runreel.conventions.dialogue import last
from runreel.conventions.facts import Facts
from runreel.model import Chunk, ModelCall, Run, Signals
from runreel.wire.values import count

RESENT = "http.request.resend_count"
"""The retries that a provider's SDK made inside one span."""
# Each pattern is tried only on text that has one of its hints.
_NO_DATA = {
    ("information", "data", "context", "details"): re.compile(
        r"(?:not|n't|no|insufficient|lack|lacks) (?:have |contain |provide |include )?(?:any |the )?"
        r"(?:enough |sufficient |relevant |specific |such |that |this )?"
        r"(?:information|data|context|details)\b"
        r"(?! (?:is|are|was|will be) (?:shared|stored|sent|lost|required|needed|collected))"
    ),
    ("know",): re.compile(r"\b(?:i|we) (?:do not|don't) know\b"),
    ("find", "answer", "determine", "locate"): re.compile(
        r"\b(?:i|we)(?: am|'m| was| are|'re| were)? "
        r"(?:could ?not|couldn't|can ?not|can't|unable to|did not|didn't) (?:find|answer|determine|locate)\b"
    ),
    ("say", "mention", "specify", "cover"): re.compile(
        r"(?:documents?|context|sources?) (?:provided )?(?:do|does)(?: not|n't) (?:say|mention|specify|cover)"
    ),
    ("данны", "информаци", "сведени"): re.compile(
        r"(?:недостаточно|не хватает|нет|не содерж\w+|не располага\w+|не име[юе]\w*) (?:\w+ )?"
        r"(?:данных|информаци|сведени)|(?:данных|информаци[яи]|сведени[йя]|данные) (?:[\w-]+ ){0,4}"
        r"(?:недостаточно|нет\b|отсутству|не найден)"
    ),
    ("знаю", "ответить", "найти", "нашел", "нашёл", "нашл"): re.compile(
        r"\bне (?:знаю|могу ответить|(?:удалось|могу|смогл?[аи]?) найти|наш(?:ел|ла|ли) (?:\w+ )?"
        r"(?:данных|информаци|сведени|ответ))"
    ),
    ("ақпарат", "дерек", "мәлімет", "білмеймін", "алма"): re.compile(
        r"(?:ақпарат|дерек|мәлімет)\w* (?:\w+ ){0,2}(?:жеткіліксіз|жеткілікті емес|жоқ|табылмады)"
        r"|білмеймін|жауап бере алмаймын|таба алмадым"
    ),
}
_HINTS = [(hint, pattern) for hints, pattern in _NO_DATA.items() for hint in hints]
_OPENING = 400
"""An answer that has nothing to say says so at its start."""
_CITATION = re.compile(r"\[\^?(?:[^\W\d]{1,12}[ :#-]{0,2})?\d{1,3}(?:[,;–-] ?\d{1,3}){0,9}\]|【\d")
_NAMES = ("title", "source", "url")
_FORMATS = frozenset(
    {"response_format", "text", "output_format", "output_config", "generationConfig", "output.type"}
)
_COMPLAINT = re.compile(r"valid|pars(?:e|ing)|schema|json|fix the error|валид|исправ|схем", re.IGNORECASE)


def read_signals(run: Run, steps: Sequence[Facts]) -> Signals:
    attempts = [call.attempt for call in run.model_calls]
    answered = run.answer and run.outcome in ("success", "partial")
    given = [chunk for chunk in run.documents if chunk.position]
    resent = sum(count(step.attributes.get(RESENT)) or 0 for step in steps if step.model and not step.by_sdk)
    no_data = says_no_data(run.answer) if run.answer else None
    return Signals(
        tool_calls=len(run.tool_calls),
        retries=attempts.count("retry") + resent,
        fallbacks=attempts.count("fallback"),
        repaired=_repaired(run.model_calls, [step.repairs for step in steps if step.repairs is not None]),
        uncited=not _cites(run, given) if given and answered else None,
        no_data=no_data,
    )


def says_no_data(answer: str) -> bool:
    opening = answer[:_OPENING].lower()
    if not (patterns := {pattern for hint, pattern in _HINTS if hint in opening}):
        return False
    opening = " ".join(opening.replace("’", "'").replace("ё", "е").split())
    return any(pattern.search(opening) for pattern in patterns)


def _cites(run: Run, given: list[Chunk]) -> bool:
    words = run.answer or ""
    return bool((("[" in words or "【" in words) and _CITATION.search(words)) or named(run, given))


def named(run: Run, chunks: list[Chunk]) -> list[Chunk]:
    """Those that the answer, or another field of the output, names by id, title or source."""
    cited = [run.output.get(key) for key in ("citations", "sources")] if isinstance(run.output, dict) else []
    answer = f" {run.answer} {[value for value in cited if value]} ".lower()
    return [chunk for chunk in chunks if any(_names(answer, name) for name in _names_of(chunk))]


def _names_of(chunk: Chunk) -> list[str]:
    names = (chunk.id, chunk.chunk_id, *map(chunk.metadata.get, _NAMES if chunk.metadata else ()))
    return [name.lower() for name in names if isinstance(name, str) and len(name) > 1 and not name.isdigit()]


def _names(answer: str, name: str) -> bool:
    at = answer.find(name, 1)
    while at > 0 and (answer[at - 1].isalnum() or answer[at + len(name) : at + len(name) + 1].isalnum()):
        at = answer.find(name, at + 1)
    return at > 0


def _repaired(calls: Sequence[ModelCall], stated: list[int]) -> bool | None:
    if any(stated):
        return True
    structured = [
        call for call in calls if not _FORMATS.isdisjoint(call.parameters) and _wants_structure(call)
    ]
    if not structured:
        return False if stated else None
    for earlier, later in pairwise(structured):
        reply = last(earlier.output, "assistant")
        if (
            reply
            and reply == last(later.messages, "assistant")
            and _COMPLAINT.search(later.messages[-1].text)
        ):
            return True
    return False


def _wants_structure(call: ModelCall) -> bool:
    return any(
        "json" in str(call.parameters[name]).lower() for name in _FORMATS.intersection(call.parameters)
    )

"""`tool_failure`: a tool was called with an id or an amount that the run gives no ground for."""

import re
from collections import deque
from collections.abc import Iterator
from string import ascii_lowercase
from typing import Any

from runreel.diagnose.findings import Evidence, Finding
from runreel.diagnose.passages import request_text
from runreel.diagnose.replies import failure
from runreel.diagnose.scene import MOST_READ, Scene
from runreel.evals.sample import as_text
from runreel.evals.support import unsupported
from runreel.model import ModelCall, ToolCall
from runreel.replay.claims import read_claims

MOST_DOUBTED = 10
"""Arguments that are searched for in other spellings, and as results of arithmetic."""
_CODE = re.compile(
    r"(?<![\w.-])(?:[^\W\d_]{1,8}[-_#]?\d{2,}[\w-]*|\d{5,}(?![.,]\d)|\d{2,3}-\d{4,}"
    r"|[a-zA-Z]{1,5}\d[a-zA-Z]{1,4}\d[a-zA-Z\d]{1,8}\b)"
)
_TOKEN = re.compile(r"\w[\w#-]*")
_DATE = re.compile(r"\d{4}-\d\d(-\d\d.*)?")
_GENERATED = re.compile(r"idempot|nonce|request_id|uuid|limit|page|offset|timeout|top_k|max_|size")


def codes(text: str) -> set[str]:
    """Ids such as DP-018, W1436802 or 4471002, without their punctuation. A round number is no id."""
    return {_bare(code) for code in _CODE.findall(text) if not (code.isdigit() and code.endswith("000"))}


def shape(code: str) -> str:
    return re.sub(r"\d", "0", code)


def _bare(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


class _Heard:
    """All that the run had seen before a call, gathered as the calls go by."""

    def __init__(self) -> None:
        self._lines: dict[str, None] = {}
        self._tokens: set[str] = set()
        self._unread: list[str] = []

    def add(self, text: str) -> None:
        new = [line for line in text.splitlines() if line not in self._lines]
        self._lines.update(dict.fromkeys(new))
        self._unread += new

    def has(self, token: str) -> bool:
        """Lines are read, the latest first, only until the token turns up."""
        while token not in self._tokens and self._unread:
            self._tokens.update(_TOKEN.findall(self._unread.pop().casefold()))
        return token in self._tokens

    @property
    def text(self) -> str:
        return "\n".join(self._lines)


def from_nowhere(scene: Scene) -> Iterator[Finding]:
    calls, requests = scene.run.tool_calls, deque(call for call in scene.calls if call.messages)
    if not calls:
        return
    named = codes(scene.question)
    unused = sorted(named - codes(as_text([call.arguments for call in calls]))) if named else []
    last_served = {call.name: at for at, call in enumerate(calls) if not failure(call)}
    heard, asker, doubted = _Heard(), None, 0
    returned: set[str] = set()
    heard.add("\n".join([as_text(scene.run.input), *(passage.given for passage in scene.given)]))
    for at, call in enumerate(calls):
        while requests and requests[0].start_ns <= call.start_ns:
            asker = requests.popleft()
            heard.add(f"{request_text(asker, own_words=False)}\n{as_text(asker.tools)}")
        heard.add(as_text(call.declaration))
        made_good = failure(call) and last_served.get(call.name, -1) > at
        for name, value in () if made_good else _leaves(call.arguments):
            code = _bare(str(value))
            meant = next((other for other in unused if shape(other) == shape(code)), None)
            if meant and code not in named and code not in returned:
                written = next(word for word in _CODE.findall(scene.question) if _bare(word) == meant)
                yield _finding(call, "argument_differs", f"{name}={value}, but the question says {written}")
            elif said := _contradicted(scene, name, value):
                yield _finding(call, "argument_differs", f"{name}={value}, but the question says {said}")
            elif asker and asker.chosen_tools and _is_specific(name, value):
                if heard.has(str(value).casefold()):
                    continue
                if (doubted := doubted + 1) > MOST_DOUBTED:
                    return
                if not _grounded(value, heard, "\n".join([scene.question, *scene.earlier])):
                    yield _from_nowhere(call, asker, name, value)
        heard.add(result := as_text(call.result))
        returned |= codes(result) if unused and call is not calls[-1] else set()


def _from_nowhere(call: ToolCall, asker: ModelCall, name: str, value: Any) -> Finding:
    finding = _finding(call, "argument_from_nowhere", f"{name}={value}, which is in no source")
    finding.evidence.append(Evidence("The model asked for", _requested(asker), asker.span_id))
    finding.firm = _bare(str(value)) in _bare(_requested(asker))  # applications do translate names into ids
    return finding


def _contradicted(scene: Scene, name: str, value: Any) -> str | None:
    """The question's term, where the run's one call asks for another: 12 months, and months=36."""
    if len(scene.run.tool_calls) > 1 or not isinstance(value, int | float):
        return None
    spans = [claim for claim in read_claims(scene.question) if claim.kind == "number" and claim.unit]
    if len(spans) == 1 and spans[0].unit in name.lower().split("_") and float(spans[0].value) != value:
        return spans[0].text
    return None


def _finding(call: ToolCall, rule: str, what: str) -> Finding:
    return Finding(
        cause="tool_failure",
        rule=rule,
        span_id=call.span_id,
        subject=call.name,
        title=f"{call.name} was called with {what}.",
        evidence=[Evidence("Arguments", as_text(call.arguments), call.span_id)],
    )


def _requested(call: ModelCall) -> str:
    parts = [part for message in call.output for part in message.parts if part.type == "tool_call"]
    return ", ".join(f"{part.name} {as_text(part.arguments)}" for part in parts)


def _leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _leaves(item, key)
    elif value is not None and not isinstance(value, bool):
        yield name, value


def _is_specific(name: str, value: Any) -> bool:
    """An id or an amount. Free text, dates and small numbers are for the model to compose."""
    if _GENERATED.search(name.lower()):
        return False
    if isinstance(value, str):
        return (
            " " not in value and len(value) <= 64 and bool(_CODE.search(value)) and not _DATE.fullmatch(value)
        )
    return bool(abs(value) >= 100) and not (name.lower().endswith("year") or "lat" in name or "lon" in name)


def _grounded(value: Any, heard: _Heard, question: str) -> bool:
    if isinstance(value, str):
        known = heard.text
        # The digits may stand apart, as in "TL 482", and the model may add a prefix, as in "#W123".
        if re.search(r"[\W_]*+".join(map(re.escape, _bare(value))), known, re.I):
            return True
        if not value.isdigit():
            return all(code.lstrip(ascii_lowercase) in known for code in codes(value))
    return not unsupported(read_claims(str(value)), heard.text[-MOST_READ:], question)

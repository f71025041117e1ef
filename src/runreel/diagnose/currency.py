"""Whether a document or a tool's result says of itself that it is no longer current."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from runreel.replay.claims import read_claims

_ENDS = re.compile(
    r"(?:valid|effective|active)_?(?:to|until|till|through)|expir(?:es|y|ation)(?:_at|_on|_date)?"
)
_FLAGS = re.compile(
    r"(?:is_)?(?:outdated|archived|deprecated|obsolete|stale|superseded|expired)|(?:replaced|superseded)_by"
)
_CURRENT = re.compile(r"(?:is_)?(?:current|latest)")
_IN_FORCE = ("active", "is_active", "valid", "is_valid", "in_force")
_RETIRED = r"outdated|archived?|deprecated|obsolete|superseded|stale|retired|устар\w+|архив\w*|ескірген"
_WITHDRAWN = re.compile(
    r"withdrawn|revoked|repealed|replaced|expired|inactive|cancell?ed|old|legacy|historic(?:al)?"
    r"|отмен[её]н\w*|отозван\w*|замен[её]н\w*|не ?действ\w+|утратил\w* силу|күші жойыл\w+|мұрағат\w*",
    re.I,
)
_LABELLED = re.compile(
    rf"[\[(](?:{_RETIRED})\b|^(?:{_RETIRED})\s*[:.—-]|no longer valid|утратил\w* силу", re.I
)
_UNTIL = re.compile(r"(?:valid|effective|in force|действ\w+) (?:until|till|through|to|до|по) (.{6,24})", re.I)
_AS_OF = re.compile(r"(?:data_)?as_?of(?:_date)?|(?:snapshot|cached|synced|fetched|refreshed)_(?:at|date)")
_ISSUED = re.compile(
    r"(?:valid|effective)(?:_from|_date)?|(?:last_)?(?:updated|published|modified)(?:_at|_on)?|date"
)
_EDITION = re.compile(r"version|revision|rev|edition|year")


def moment(value: Any) -> datetime | None:
    """From ISO 8601, a Unix time, or a date as people write it."""
    text = str(value)
    if re.fullmatch(r"1\d{9}(?:\d{3}|\.\d+)?", text):
        return datetime.fromtimestamp(int(text[:10]), UTC)
    if value and not re.match(r"\d{4}-|\d+\Z", text):
        text = next((claim.value for claim in read_claims(text[:40]) if claim.kind == "date"), text)
    try:
        found = datetime.fromisoformat(text)
    except ValueError:
        return None
    return found if found.tzinfo else found.replace(tzinfo=UTC)


def retired(fields: Mapping[str, Any], now: datetime, *, is_record: bool = False) -> str | None:
    """The field that says so. In a record, such as a card's, an expiry or a cancellation is data."""
    for name, value in fields.items():
        key = name.lower()
        ended = moment(value) if _ENDS.fullmatch(key) and not (is_record and "expir" in key) else None
        state = str(value) if key.rpartition("_")[2] in ("status", "state", "lifecycle", "статус") else ""
        if (
            (ended and ended.date() < now.date())
            or (_FLAGS.fullmatch(key) and value and str(value).lower() != "false")
            or (_CURRENT.fullmatch(key) and value is False)
            or (state and re.fullmatch(_RETIRED, state, re.I))
            or (not is_record and (_WITHDRAWN.fullmatch(state) or (key in _IN_FORCE and value is False)))
        ):
            return f"{name} is {value}"
    return None


def retired_by_its_text(text: str, now: datetime) -> str | None:
    if label := _LABELLED.search(text[:300]):
        return f"it says “{label[0].strip('[(:. ')}”"
    terms = _UNTIL.findall(text) if "20" in text else []  # an end without its year tells nothing
    firsts = (claim for term in terms for claim in read_claims(term)[:1])
    ends = [ended.date() for claim in firsts if claim.kind == "date" and (ended := moment(claim.value))]
    if ends and max(ends) < now.date():
        return f"it was valid until {ends[0]}"
    return None


def as_of(fields: Mapping[str, Any]) -> datetime | None:
    return next((moment(value) for name, value in fields.items() if _AS_OF.fullmatch(name.lower())), None)


def edition(fields: Mapping[str, Any]) -> dict[str, list[int]]:
    """The fields that tell a document's editions apart, as numbers that sort by age."""
    dated = (name for name in fields if _ISSUED.fullmatch(name.lower()) or _EDITION.fullmatch(name.lower()))
    written = {name: str(moment(fields[name]) or fields[name]) for name in dated}
    return {name: [int(n) for n in re.findall(r"\d{1,12}", value)] for name, value in written.items()}

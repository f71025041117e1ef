"""Turn a `RunFilter` into a condition on `runs`."""

import re
from datetime import UTC, datetime, tzinfo
from typing import Any

from msgspec import Struct

from runreel.client import RunFilter
from runreel.masking import Masker
from runreel.store import clock
from runreel.store.engine import Engine
from runreel.store.search import forms, with_words

SHORTEST_ID = 6
TIME = "DateTime64(6, 'UTC')"

SIGNALS = {
    "repaired": "repaired IS NOT NULL AND assumeNotNull(repaired)",
    "uncited": "uncited IS NOT NULL AND assumeNotNull(uncited)",
    "no_data": "no_data IS NOT NULL AND assumeNotNull(no_data)",
    "retry": "retries > 0",
    "fallback": "fallbacks > 0",
    "client_retry": "retry_of != ''",
    "unpriced": "cost IS NULL",
}
EQUAL = ("app", "release", "environment", "feature", "conversation_id", "user_id", "outcome", "verdict")
AMONG = {"provider": "providers", "route": "route_reasons", "tool": "tools", "cause": "causes"}
_OF_RUN = {
    **{name: f"{name} = {{{name}:String}}" for name in EQUAL},
    **{name: f"has({column}, {{{name}:String}})" for name, column in AMONG.items()},
    "model": "(has(models, {model:String}) OR has(requested_models, {model:String}))",
    "since": f"started_at >= {{since:{TIME}}}",
    "until": f"started_at < {{until:{TIME}}}",
    "min_cost": "cost >= {min_cost:Float64}",
    "max_cost": "cost <= {max_cost:Float64}",
    "min_latency_ms": "latency_ms >= {min_latency_ms:Float64}",
    "max_latency_ms": "latency_ms <= {max_latency_ms:Float64}",
}
# In these, `i` is the place of one prompt or one score among the run's.
_OF_PROMPT = {
    "prompt": "prompt_names[i] = {prompt:String}",
    "prompt_version": (
        "has([prompt_versions[i], concat(prompt_names[i], '@', prompt_versions[i])], {prompt_version:String})"
    ),
}
_OF_SCORE = {
    "evaluator": (
        "has([score_evaluators[i], concat(score_evaluators[i], '@', score_versions[i])], {evaluator:String})"
    ),
    "axis": "score_axes[i] = {axis:String}",
    "score": (
        "(score_labels[i] = {score:String} OR "
        "multiIf(score_passed[i], 'passed', NOT score_passed[i], 'failed', '') = {score:String})"
    ),
    "min_score": "score_values[i] >= {min_score:Float64}",
    "max_score": "score_values[i] <= {max_score:Float64}",
}
ID_BEGINS = "(startsWith(run_id, {id:String}) OR startsWith(trace_id, lower({id:String})))"
_FOUND = "(started_at, trace_id) IN ({})"
_ID_MATCHES = f"({ID_BEGINS} OR conversation_id = {{id:String}} OR request_id = {{id:String}})"
_LOOKS_LIKE_ID = re.compile(rf"(?![A-Za-z]?[a-f]*[g-z][a-z]*$)[!-~]{{{SHORTEST_ID},}}")  # and no plain word


class Condition(Struct):
    sql: str
    parameters: dict[str, Any]
    search: str = ""
    """The query within `sql` that finds the words, if there are any."""

    def with_found(self, test: str, **parameters: Any) -> "Condition":
        """With `test` in place of the search."""
        return Condition(self.sql.replace(_FOUND.format(self.search), test), self.parameters | parameters)


def condition(
    engine: Engine, masker: Masker, project: str, wanted: RunFilter, zone: tzinfo = UTC
) -> Condition:
    horizon = engine.horizon(project)
    parameters = horizon.parameters

    def given(tests: dict[str, str]) -> list[str]:
        values = {name: value for name in tests if (value := getattr(wanted, name)) is not None}
        for name, value in values.items():
            parameters[name] = in_utc(value, zone) if isinstance(value, datetime) else value
        return [tests[name] for name in values]

    clauses = ["project = {project:String}", horizon.runs, *given(_OF_RUN)]
    for column, tests in (("prompt_names", given(_OF_PROMPT)), ("score_evaluators", given(_OF_SCORE))):
        if tests:
            clauses.append(f"arrayExists(i -> ifNull({' AND '.join(tests)}, 0), arrayEnumerate({column}))")
    if wanted.signal:
        clauses.append(SIGNALS[wanted.signal])
    if wanted.user_id:  # a user's id is often personal, and so is stored masked
        clauses[clauses.index(_OF_RUN["user_id"])] = "has({user_id:Array(String)}, user_id)"
        parameters["user_id"] = forms(wanted.user_id, masker)
    chosen, search = [], ""
    if wanted.source != "all":
        chosen.append("source = {source:String}")
        parameters["source"] = wanted.source
    if query := wanted.q.strip():
        search = with_words(engine, forms(query, masker), horizon.texts, parameters)
        chosen.append(_FOUND.format(search))
    matches = " AND ".join(chosen) or "1"
    if _LOOKS_LIKE_ID.fullmatch(query):  # a pasted id finds its run whatever its source
        matches = f"({_ID_MATCHES} OR {matches})"
        parameters["id"] = query
    return Condition(" AND ".join([*clauses, matches]), parameters, search)


def in_utc(time: datetime, zone: tzinfo = UTC) -> datetime:
    """`time` in UTC, within the years that the engine knows."""
    aware = time if time.tzinfo else time.replace(tzinfo=zone)
    return min(max(aware, clock.EPOCH), clock.LATEST).astimezone(UTC)

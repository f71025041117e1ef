"""What the dashboard needs beside the metrics. Runs are first grouped by setup, since setups are few."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from runreel.client import RunFilter
from runreel.client.shapes import Grouping
from runreel.store.engine import ALL_CORES
from runreel.store.filters import TIME, in_utc
from runreel.store.metrics import last_attempt
from runreel.store.store import Store

_EACH = "ARRAY JOIN arrayConcat({}) AS pair"
_RELEASE = "[('release', toString(release))]"
_MODELS = "arrayMap(model -> ('model', toString(model)), arrayDistinct(if(empty(models), [''], models)))"
_ROUTES = "arrayMap(route -> ('route', route), arrayDistinct(if(empty(route_reasons), [''], route_reasons)))"
_PROMPTS = "arrayMap((n, v) -> ('prompt_version', concat(n, '@', v)), prompt_names, prompt_versions)"
_KEY = "pair.1 AS by, pair.2 AS key"
_PRICED = "currency = {currency:String}"


class Sighting(Struct):
    """A release, a model or a prompt version. Runs that name none have the key ''."""

    by: Grouping
    key: str
    first: datetime
    first_chosen: datetime | None
    last: datetime
    retried: bool
    """Some of its runs are clients' retries."""


class Contender(Struct):
    """A release, a model or a route, with figures that mean what they do in `Metrics`."""

    by: Grouping
    key: str
    requests: int
    successes: int
    cost: float | None
    cost_per_success: float | None
    p95_ms: float | None


def sightings(store: Store, project: str, wanted: RunFilter, earliest: datetime) -> list[Sighting]:
    """Among the chosen runs and, to tell what is new, those like them from `earliest` on."""
    where = store.condition(project, replace(wanted, since=earliest))
    columns, setup = _grouped("release", "models", "prompt_names", "prompt_versions")
    setups = (
        f"SELECT {columns}, min(started_at) AS began, "
        f"minOrNullIf(started_at, started_at >= {{chosen:{TIME}}}) AS chosen, max(started_at) AS ended, "
        "max(retry_of != '') AS retries "
        f"FROM runs WHERE {where.sql} AND NOT deleted GROUP BY {setup}"
    )
    sql = (
        f"SELECT {_KEY}, min(began) AS first, min(chosen) AS first_chosen, max(ended) AS last, "
        "toBool(max(retries)) AS retried "
        f"FROM ({setups}) {_EACH.format(f'{_RELEASE}, {_MODELS}, {_PROMPTS}')} "
        f"GROUP BY pair ORDER BY first DESC, pair {ALL_CORES}"
    )
    return store.engine.recall(Sighting, sql, chosen=in_utc(wanted.since or earliest), **where.parameters)


def contenders(store: Store, project: str, wanted: RunFilter, most: int, *, retried: bool) -> list[Contender]:
    """Of each kind the `most` with most runs. Unless some run is `retried`, none is looked for."""
    where = store.condition(project, wanted)
    columns, setup = _grouped("release", "models", "route_reasons")
    setups = (
        f"WITH {last_attempt(where.sql) if retried else 'true'} AS last "
        f"SELECT {columns}, count() AS runs, countIf(last) AS asked, "
        "countIf(last AND outcome = 'success') AS served, "
        f"countIf(last AND outcome = 'success' AND cost IS NOT NULL AND {_PRICED}) AS priced, "
        f"sumIf(cost, {_PRICED}) AS known, sumIf(model_cost, {_PRICED}) AS of_models, "
        f"sumIf(tool_cost + infrastructure_cost, {_PRICED}) AS of_others, "
        "quantileExactInclusiveStateIf(0.95)(latency_ms, last) AS latencies "
        f"FROM runs FINAL WHERE {where.sql} GROUP BY {setup}"
    )
    sql = (
        f"SELECT {_KEY}, sum(asked) AS requests, sum(served) AS successes, "
        "sum(of_models) + sum(of_others) AS cost, sum(known) / nullIf(sum(priced), 0) AS cost_per_success, "
        "quantileExactInclusiveMerge(0.95)(latencies) AS p95_ms "
        f"FROM ({setups}) {_EACH.format(f'{_RELEASE}, {_MODELS}, {_ROUTES}')} "
        f"GROUP BY pair ORDER BY sum(runs) DESC, key LIMIT {most:d} BY pair.1 {ALL_CORES}"
    )
    return store.engine.recall(Contender, sql, currency=store.pricing.currency, **where.parameters)


def _grouped(*names: str) -> tuple[str, str]:
    """What to select, and what to group by. A hash takes half the time of the arrays themselves."""
    return ", ".join(f"any({name}) AS {name}" for name in names), f"cityHash64({', '.join(names)})"

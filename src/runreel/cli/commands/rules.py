"""Score a sample of incoming runs in the background."""

from typing import Literal

from cyclopts import App

from runreel.cli.administering import InProject, Json, listing, local_time, report
from runreel.client import Client
from runreel.client.monitoring import (
    Monitoring,
    NewRule,
    Rule,
    evaluator_words,
    filter_words,
    read_filter,
    read_number,
)
from runreel.model import RunreelError

app = App(help=__doc__)


@app.default
@app.command(name="list")
def list_rules(*, project: InProject = None, json: Json = False) -> None:
    """List the rules, with today's spending, the last week's runs and the latest errors."""
    with Client(project=project) as client:
        found = Monitoring(client).rules()
    heads = ("NAME", "EVALUATOR", "SAMPLE", "FILTER", "CALLS TODAY", "COST TODAY", "LAST 7 DAYS")
    lines = [listing(heads, list(map(_row, found)), "No rules. Add one: runreel rules set NAME EVALUATOR")]
    for rule in found:
        lines += [f"{rule.name} has stopped for today. {rule.stopped}"] if rule.stopped else []
        lines += [
            f"{rule.name}, {local_time(e.at)}, run {e.trace_id[:12]}: {e.error or 'error'}"
            for e in rule.errors
        ]
    report(found, json, "\n".join(lines))


def _row(rule: Rule) -> tuple[str, ...]:
    cost = f"{rule.today.cost:.3g}" + (f" of {rule.max_cost:g}" if rule.max_cost else "")
    return (
        rule.name,
        evaluator_words(rule.evaluator),
        "paused" if rule.paused else f"{100 * rule.sample:g}%",
        filter_words(rule.filter),
        f"{rule.today.calls:,} of {rule.max_calls:,}",
        "unknown" if rule.today.unpriced else cost,
        ", ".join(f"{count:,} {fate.replace('_', ' ')}" for fate, count in rule.runs.items()),
    )


@app.command(name="set")
def set_rule(
    name: str,
    evaluator: str,
    /,
    *,
    sample: str = "100%",
    filter: list[str] | None = None,
    max_calls: int = 1000,
    max_cost: float | None = None,
    project: InProject = None,
    json: Json = False,
) -> None:
    """Add or replace a rule. It scores the runs that arrive from now on.

    Parameters
    ----------
    evaluator
        A name, NAME=VALUE, or NAME={JSON settings}.
    sample
        The share of runs to score, such as 10% or 0.1.
    filter
        FIELD=VALUE, such as environment=production. May be repeated.
    max_calls
        The most runs to evaluate in a day.
    max_cost
        The most money to spend in a day.
    """
    new = NewRule(
        evaluator=evaluator,
        sample=read_sample(sample),
        filter=read_filter(filter or []),
        max_calls=max_calls,
        max_cost=max_cost,
    )
    with Client(project=project) as client:
        rule = Monitoring(client).set_rule(name, new)
    share, budget = f"{100 * rule.sample:g}%", f" and a cost of {max_cost:g}" if max_cost else ""
    report(rule, json, f"{rule.name} scores {share} of new runs, within {max_calls:,} calls{budget} a day.")


def read_sample(text: str) -> float:
    if not 0 < (share := read_number(text)) <= 1:
        raise RunreelError(f"--sample {text} is no share of the runs. Write it as 10% or 0.1.")
    return share


def _steer(name: str, action: Literal["pause", "resume", "retry"], project: str | None) -> Rule:
    with Client(project=project) as client:
        return Monitoring(client).steer_rule(name, action)


@app.command
def pause(name: str, /, *, project: InProject = None, json: Json = False) -> None:
    """Stop scoring. Runs that arrive meanwhile are not scored later."""
    report(_steer(name, "pause", project), json, f"Paused {name}.")


@app.command
def resume(name: str, /, *, project: InProject = None, json: Json = False) -> None:
    """Score the runs that arrive from now on."""
    report(_steer(name, "resume", project), json, f"Resumed {name}.")


@app.command
def retry(name: str, /, *, project: InProject = None, json: Json = False) -> None:
    """Queue again the runs that ended in an error or found no budget."""
    rule = _steer(name, "retry", project)
    report(rule, json, f"Runs that wait for {name}: {rule.runs.get('waiting', 0):,}.")


@app.command
def remove(name: str, /, *, project: InProject = None, json: Json = False) -> None:
    """Remove a rule. Its scores stay."""
    with Client(project=project) as client:
        report(Monitoring(client).remove_rule(name), json, f"Removed the rule {name}.")

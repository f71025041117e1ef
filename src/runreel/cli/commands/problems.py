"""Failures grouped by cause, and who owns them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from cyclopts import App

from runreel.cli.administering import InProject, Json, listing, local_time, report
from runreel.cli.table import one_line, table
from runreel.client import Client
from runreel.client.display import short_id
from runreel.client.problems import Problem, Problems, Route, Routing
from runreel.model import RunreelError

WIDTH = 300

app = App(help=__doc__)


@contextmanager
def _problems(project: str | None) -> Iterator[Problems]:
    with Client(project=project) as client:
        yield Problems(client)


@app.default
@app.command(name="list")
def list_problems(
    *,
    owner: str | None = None,
    cause: str | None = None,
    state: Literal["open", "resolved", "all"] = "open",
    project: InProject = None,
    json: Json = False,
) -> None:
    """List problems, the largest first. With --owner, that owner's queue."""
    with _problems(project) as problems:
        found = problems.every(state, cause, owner)
        if owner and not found:
            known = sorted({route.owner for route in problems.routing().routes.values()})
            if owner not in known:
                raise RunreelError(f"No owner is called {owner!r}. Choose from: {', '.join(known)}.")
    rows = [
        (
            one.id,
            f"{one.count:,}",
            one.cause,
            one_line(one.title, 70),
            one.owner or "",
            local_time(one.first_seen)[:-3],
            one_line(next(iter(one.releases), ""), 24),
            _state(one) if one.state != "open" or one.reopened else "",
        )
        for one in found
    ]
    heads = ("ID", "RUNS", "CAUSE", "PROBLEM", "OWNER", "FIRST SEEN", "IN RELEASE", "STATE")
    report(found, json, listing(heads, rows, "No problems." if state == "all" else f"No {state} problems."))


@app.command
def show(id: str, /, *, examples: int = 3, project: InProject = None, json: Json = False) -> None:
    """Show a problem, with the evidence of its newest runs."""
    with _problems(project) as problems:
        one = problems.get(id, examples)
    facts = [
        ("Cause", one.cause),
        ("Owner", one.owner or "nobody"),
        ("State", _state(one)),
        ("Runs", f"{one.count:,}, from {local_time(one.first_seen)} to {local_time(one.last_seen)}"),
        ("Releases", ", ".join(one.releases) or "not recorded"),
    ]
    lines = [one.title, *table(facts, headed=False)]
    for example in one.examples:
        said = example.finding or f"Its content is {example.content.replace('_', ' ')}."
        rows = [(one_line(label, 30), one_line(text, WIDTH)) for label, text in example.facts()]
        if example.case:
            rows.append(("Make it a case", f"runreel promote {example.trace_id} --suite SUITE.yaml"))
        lines += ["", f"Run {short_id(example.run_id)}: {one_line(said, WIDTH)}"]
        lines += [f"  {line}" for line in table(rows, headed=False)]
    report(one, json, "\n".join(lines))


@app.command
def resolve(id: str, /, *, project: InProject = None, json: Json = False) -> None:
    """Close a problem. It reopens if it recurs in a later release."""
    with _problems(project) as problems:
        one = problems.resolve(id)
    report(one, json, f"Resolved: {one.title}")


@app.command
def reopen(id: str, /, *, project: InProject = None, json: Json = False) -> None:
    """Open a resolved problem again."""
    with _problems(project) as problems:
        one = problems.reopen(id)
    report(one, json, f"Open: {one.title}")


@app.command
def causes(*, project: InProject = None, json: Json = False) -> None:
    """List the causes that scores may name, and their owners."""
    with _problems(project) as problems:
        _report_routing(problems.routing(), json)


@app.command
def add_cause(name: str, description: str = "", /, *, project: InProject = None, json: Json = False) -> None:
    """Add a cause of your own, for scores, filters and forms."""
    with _problems(project) as problems:
        _report_routing(problems.add_cause(name, description), json)


@app.command
def remove_cause(name: str, /, *, project: InProject = None, json: Json = False) -> None:
    """Remove a cause that you added. Scores that name it stay."""
    with _problems(project) as problems:
        _report_routing(problems.remove_cause(name), json)


@app.command
def assign(
    target: str,
    owner: str,
    /,
    *,
    webhook: str | None = None,
    every_run: bool = False,
    project: InProject = None,
    json: Json = False,
) -> None:
    """Give a cause an owner.

    Parameters
    ----------
    target
        A cause, or CAUSE.SUBJECT such as tool_failure.get_terms.
    webhook
        The name of one that `runreel webhooks` lists.
    every_run
        Tell the webhook of each run, and not only of problems that open, reopen or grow tenfold.
    """
    with _problems(project) as problems:
        route = Route(owner=owner, webhook=webhook, every_run=every_run)
        _report_routing(problems.set_owner(target, route), json)


@app.command
def unassign(target: str, /, *, project: InProject = None, json: Json = False) -> None:
    """Return a cause to its default owner."""
    with _problems(project) as problems:
        _report_routing(problems.unset_owner(target), json)


def _state(problem: Problem) -> str:
    if problem.state == "open":
        return "reopened" if problem.reopened else "open"
    return f"resolved, {problem.since_resolved:,} more since" if problem.since_resolved else "resolved"


def _report_routing(routing: Routing, json: bool) -> None:
    rows = []
    for target in sorted({*routing.causes, *routing.routes}):
        route = routing.routes.get(target, Route(owner=""))
        hook = (route.webhook or "") + (", every run" if route.webhook and route.every_run else "")
        rows.append((target, route.owner, hook, routing.causes.get(target, "")))
    report(routing, json, listing(("CAUSE", "OWNER", "WEBHOOK", "MEANING"), rows, ""))

"""Queues of runs for people to review."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

from cyclopts import App, Parameter

from runreel.cli.administering import InProject, Json, listing, report
from runreel.cli.commands.rules import read_sample
from runreel.cli.filters import NO_FILTERS, Filters
from runreel.client import Client, NewScore, RunFilter
from runreel.client.display import short_id
from runreel.client.queues import NewQueue, Queues
from runreel.model.score import COMPLAINT, Verdict

Reviewer = Annotated[
    str | None, Parameter(help="Who you are, if your key does not say. By default your login.")
]

app = App(help=__doc__)


@contextmanager
def _queues(project: str | None, reviewer: str | None = None) -> Iterator[Queues]:
    with Client(project=project) as client:
        yield Queues(client, reviewer)


@app.default
@app.command(name="list")
def list_queues(*, project: InProject = None, json: Json = False) -> None:
    """List the queues, and how many runs wait in each."""
    with _queues(project) as queues:
        found = queues.every()
    rows = [(queue.name, f"{queue.waiting:,}", queue.describe()) for queue in found]
    report(found, json, listing(("QUEUE", "WAITING", "TAKES"), rows, "There are no queues."))


@app.command(name="set")
def set_queue(
    name: str,
    /,
    *words: str,
    sample: str = "100%",
    weekly: int | None = None,
    filters: Filters = NO_FILTERS,
    project: InProject = None,
    json: Json = False,
) -> None:
    """Add or replace a queue of the runs that fit the words and filters and have no verdict.

    Parameters
    ----------
    sample
        Take this share of them at random, such as 2% or 0.02.
    weekly
        Take this many each week at random, to read together.
    """
    new = NewQueue(filter=RunFilter(**filters.fields(words)), sample=read_sample(sample), weekly=weekly)
    with _queues(project) as queues:
        queue = queues.set(name, new)
    report(queue, json, f"The queue {queue.name} takes {queue.describe()}. Waiting: {queue.waiting:,}.")


@app.command
def remove(name: str, /, *, project: InProject = None, json: Json = False) -> None:
    """Remove a queue. Its verdicts stay."""
    with _queues(project) as queues:
        queue = queues.remove(name)
    report(queue, json, f"The queue {queue.name} is removed.")


@app.command(name="next")
def next_run(
    name: str, /, *, reviewer: Reviewer = None, project: InProject = None, json: Json = False
) -> None:
    """Take a queue's next run. Nobody else gets it for half an hour."""
    with _queues(project, reviewer or getpass.getuser()) as queues:
        turn, text = queues.next(name), f"Nothing waits for you in {name}."
        if turn.trace_id and not json:
            run = queues.client.run(turn.trace_id)
            said = [("Question", run.question), ("Answer", run.answer)]
            said += [("Complaint", score.explanation) for score in run.scores if score.evaluator == COMPLAINT]
            text = "".join(f"{label:11}{words or ''}\n" for label, words in said) + (
                f"\nrunreel show {turn.trace_id}\n"
                f"runreel queues review {name} {turn.trace_id} VERDICT --role ROLE"
            )
    report(turn, json, text)


@app.command
def review(
    name: str,
    run: str,
    verdict: Verdict,
    /,
    *,
    role: str | None = None,
    reason: str | None = None,
    cause: tuple[str, ...] = (),
    reviewer: Reviewer = None,
    project: InProject = None,
    json: Json = False,
) -> None:
    """Give a queue's run its verdict."""
    with _queues(project, reviewer or getpass.getuser()) as queues:
        new = NewScore(
            label=verdict, role=role, explanation=reason, causes=list(cause), author=queues.reviewer
        )
        score = queues.review(name, run, new)
    report(score, json, f"Run {short_id(score.run_id)} is {verdict.replace('_', ' ')}.")


@app.command
def skip(
    name: str, run: str, /, *, reviewer: Reviewer = None, project: InProject = None, json: Json = False
) -> None:
    """Leave a run to other reviewers."""
    with _queues(project, reviewer or getpass.getuser()) as queues:
        queues.skip(name, run)
    report({"skipped": run}, json, "Skipped.")

"""Attach a verdict, a cause or a note to a step."""

from typing import Annotated

from cyclopts import Parameter

from runreel.cli.administering import InProject
from runreel.cli.output import print_json, say
from runreel.client import Client, display
from runreel.model.score import Verdict


def command(
    run: str,
    /,
    *,
    verdict: Verdict | None = None,
    cause: list[str] | None = None,
    note: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None,
    step: str | None = None,
    role: Annotated[str, Parameter(env_var="RUNREEL_ROLE")] = "engineer",
    author: str | None = None,
    project: InProject = None,
    json: bool = False,
) -> None:
    """Add your review of a run, or of one step. Earlier scores stay as they are.

    Parameters
    ----------
    run
        A run id, a trace id, or a unique beginning of either.
    verdict
        What you think of it.
    cause
        retrieval_missing, retrieval_wrong, tool_failure, generation_ungrounded, policy_failure,
        or one that the project has added. May be repeated.
    note
        Your explanation. Personal data in it is masked.
    step
        A step's id, as `runreel show` prints it. By default, the whole run.
    role
        The role in which you review.
    author
        Your name, if it should be kept.
    json
        Print the stored score as JSON.
    """
    with Client(project=project) as client:
        score = client.score(
            run, label=verdict, causes=cause or [], explanation=note, span_id=step, role=role, author=author
        )
    if json:
        print_json(score)
    else:
        say(f"Scored step {score.span_id} of run {score.run_id} as {score.role}: {display.result(score)}")

"""Erase a run, a conversation, or all runs of a user."""

import sys

from runreel.cli.administering import InProject, Json, policies_of, report
from runreel.cli.output import say
from runreel.client.policies import Erased
from runreel.replay.phrases import count


def command(
    run: str | None = None,
    *,
    conversation: str | None = None,
    user: str | None = None,
    dry_run: bool = False,
    yes: bool = False,
    project: InProject = None,
    json: Json = False,
) -> int:
    """Erase runs for good, with their replays and sub-runs. Exits with 1 if none match or some are held.

    Parameters
    ----------
    run
        A run id or a trace id.
    conversation
        Erase every run of this conversation.
    user
        Erase every run of this user. An id that was masked may be given as it really is.
    dry_run
        List what would be erased.
    yes
        Do not ask first. Only a terminal is asked.
    """
    with policies_of(project) as policies:
        if sys.stdin.isatty() and not (yes or dry_run or json):
            found = policies.erase(run=run, conversation=conversation, user=user, dry_run=True).erased
            if found and input(f"Erase {_runs(found)} for good? [y/N] ").strip().lower() not in ("y", "yes"):
                say("Nothing was erased.")
                return 1
        result = policies.erase(run=run, conversation=conversation, user=user, dry_run=dry_run)
    report(result, json, _text(result))
    return 0 if result.erased and not result.held else 1


def _runs(ids: list[str]) -> str:
    return count(len(ids), "run")


def _text(result: Erased) -> str:
    if not (result.erased or result.held):
        return (
            "No run matches, and nothing was erased.\n"
            "  Write the id as the application sent it. If it was masked, the server needs the sender's key."
        )
    lines = [f"{'Would erase' if result.dry_run else 'Erased'} {_runs(result.erased)}."]
    lines += [f"  {id}" for id in result.erased]
    if result.held:
        lines += [f"Holds keep {_runs(result.held)}. Release them, then erase again:"]
        lines += [f"  {id}" for id in result.held]
    return "\n".join(lines)

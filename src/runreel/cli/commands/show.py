"""Show a run: what was asked, what the model saw, and what it cost."""

from runreel.cli.administering import InProject
from runreel.cli.output import print_json, say
from runreel.cli.run_view import run_lines
from runreel.client import Client
from runreel.client.calibrations import calibrations_for, marked


def command(run: str, /, *, full: bool = False, project: InProject = None, json: bool = False) -> None:
    """Show a run with its steps, messages, documents, tools and scores.

    Parameters
    ----------
    run
        A run id, a trace id, or a unique beginning of either.
    full
        Print long texts and repeated messages whole.
    json
        Print one JSON document.
    """
    with Client(project=project) as client:
        found = client.run(run)
        calibrations = calibrations_for(client, found.scores)
    if json:
        print_json(marked(found, calibrations))
    else:
        say("\n".join(run_lines(found, full=full, calibrations=calibrations)))

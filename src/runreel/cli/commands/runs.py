"""List runs, or find them by their words."""

from runreel.cli.administering import InProject
from runreel.cli.filters import NO_FILTERS, Filters
from runreel.cli.output import print_json, say
from runreel.cli.run_list import list_lines
from runreel.client import Client


def command(
    *words: str,
    limit: int = 20,
    cursor: str | None = None,
    project: InProject = None,
    json: bool = False,
    filters: Filters = NO_FILTERS,
) -> None:
    """List runs, newest first.

    Parameters
    ----------
    words
        Words from anywhere in a run, in any letter case, or an id.
    limit
        How many runs to list.
    cursor
        Go on where an earlier list ended.
    json
        Print one JSON document.
    """
    with Client(project=project) as client:
        page = client.runs(limit=limit, cursor=cursor, **filters.fields(words))
    if json:
        print_json(page)
    elif not page.runs:
        say(f"No runs found at {client.url}.")
    else:
        say("\n".join(list_lines(page.runs)))
        if page.next:
            say(f"\nThere are older runs: add --cursor {page.next}")

"""Export runs as JSONL, CSV or Parquet."""

import sys
from pathlib import Path
from typing import Annotated, cast, get_args

from cyclopts import Parameter

from runreel.cli.administering import InProject
from runreel.cli.filters import NO_FILTERS, Filters
from runreel.cli.output import print_json, say
from runreel.cli.saving import save
from runreel.client import Client
from runreel.client.shapes import ExportContent, ExportFormat
from runreel.model import RunreelError


def command(
    *words: str,
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    format: ExportFormat | None = None,
    content: ExportContent | None = None,
    project: InProject = None,
    json: bool = False,
    filters: Filters = NO_FILTERS,
) -> None:
    """Export the chosen runs, one a row, newest first.

    Parameters
    ----------
    words
        Words from anywhere in a run.
    output
        The file to write. By default, standard output.
    format
        By default that of the file's name, or JSONL.
    content
        none: metadata only, which is quickest. text: with question and answer. full: whole runs, as JSONL.
    json
        Describe the written file as JSON.
    """
    chosen = format or (output.suffix[1:].lower() if output else "jsonl")
    if chosen not in get_args(ExportFormat):
        raise RunreelError(
            f"The name {output} tells no format. End it in .jsonl, .csv or .parquet, or give --format."
        )
    if output is None and (json or (chosen == "parquet" and sys.stdout.isatty())):
        raise RunreelError("This export needs a file. Name one with -o.")
    with Client(project=project) as client:
        pieces = client.export(format=cast(ExportFormat, chosen), content=content, **filters.fields(words))
        if output is None:
            sys.stdout.buffer.writelines(pieces)
            sys.stdout.buffer.flush()
            return
        size = save(output, pieces)
    if json:
        print_json({"path": str(output), "format": chosen, "bytes": size})
    else:
        say(f"Wrote {output} ({size:,} bytes).")

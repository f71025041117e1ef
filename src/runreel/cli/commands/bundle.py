"""Pack a run into one file that replays anywhere."""

import re
import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from runreel.api import Client
from runreel.cli.output import print_json, say


def command(
    run: str,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    json: bool = False,
) -> int:
    """Pack a run into one file that replays anywhere.

    Parameters
    ----------
    run
        A run id or a trace id.
    output
        The file to write; by default RUN.reel in the current folder.
    json
        Print the file's path and its manifest as JSON.
    """
    with Client() as client:
        bundle = client.bundle(run)
    manifest = bundle.manifest
    name = re.sub(r"[^\w-]", "_", manifest.source_run.run_id) + ".reel"
    path = output / name if output and output.is_dir() else output or Path(name)
    bundle.write(path)
    if json:
        print_json({"path": str(path), "manifest": manifest})
        return 0
    say(f"Wrote run {manifest.source_run.run_id} to {path} ({path.stat().st_size / 1024:,.1f} KB).")
    for gap in manifest.replay_gaps:
        say(f"It cannot be fully replayed: {gap}")
    if manifest.application.entrypoint:
        say(f"Replay it in the application's folder: runreel replay {shlex.quote(str(path))}")
    return 0

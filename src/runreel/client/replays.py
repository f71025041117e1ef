"""Ask the server to replay a run beside its store."""

from typing import Any

from runreel.client.api import Client, run_path


def replay_on_server(client: Client, run: str) -> dict[str, Any]:
    """The JSON of the offline replay's report. The bundle never leaves the server."""
    return client.call(dict[str, Any], "POST", f"{run_path(run)}/replay")

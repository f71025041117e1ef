"""Be told when a figure crosses a threshold, or a model or a prompt changes unannounced."""

from cyclopts import App

from runreel.cli.administering import InProject, Json, listing, local_time, report
from runreel.client import Client
from runreel.client.monitoring import (
    Monitoring,
    NewAlert,
    filter_words,
    read_filter,
    read_minutes,
    read_threshold,
)

app = App(help=__doc__)


@app.default
@app.command(name="list")
def list_alerts(*, project: InProject = None, json: Json = False) -> None:
    """List the alerts, with the state and the latest reading of each."""
    with Client(project=project) as client:
        found = Monitoring(client).alerts()
    rows = [
        (
            alert.name,
            alert.state.replace("_", " "),
            alert.condition,
            filter_words(alert.filter),
            ", ".join(filter(None, [*alert.webhooks, alert.command])),
            alert.error or alert.reading,
        )
        for alert in found
    ]
    report(found, json, listing(("NAME", "STATE", "CONDITION", "FILTER", "TO", "NOW"), rows, "No alerts."))


@app.command(name="set")
def set_alert(
    name: str,
    on: str,
    /,
    *,
    above: str | None = None,
    below: str | None = None,
    window: str = "1h",
    min_sample: int = 20,
    filter: list[str] | None = None,
    webhook: list[str] | None = None,
    command: str | None = None,
    project: InProject = None,
    json: Json = False,
) -> None:
    """Add or replace an alert.

    Parameters
    ----------
    on
        A figure such as quality, latency_p95, cost or no_data; or model_changed, or prompt_changed.
    above
        The threshold: a share such as 5%, a time such as 4s, or an amount.
    below
        The same, for a figure that should stay high.
    window
        How far back to look, such as 15m, 1h or 7d.
    min_sample
        The fewest requests or scores to judge by.
    filter
        FIELD=VALUE, such as environment=production. May be repeated.
    webhook
        The name of a webhook to tell. May be repeated.
    command
        The name of a command to run, from the server's own runreel.toml.
    """
    new = NewAlert(
        on=on,
        above=read_threshold(on, above) if above else None,
        below=read_threshold(on, below) if below else None,
        window_minutes=read_minutes(window),
        min_sample=min_sample,
        filter=read_filter(filter or []),
        webhooks=webhook or [],
        command=command,
    )
    with Client(project=project) as client:
        alert = Monitoring(client).set_alert(name, new)
    silent = "" if webhook or command else " It has no --webhook, so it shows only here and in Settings."
    report(alert, json, f"Set {alert.name}: {alert.condition}.{silent}")


@app.command
def history(*, project: InProject = None, json: Json = False) -> None:
    """Show what the alerts have said, newest first."""
    with Client(project=project) as client:
        found = Monitoring(client).history()
    rows = [
        (
            local_time(one.at),
            one.text,
            f"{one.command} {one.command_result or 'has not ended'}" * bool(one.command),
        )
        for one in found
    ]
    report(found, json, listing(("TIME", "MESSAGE", "COMMAND"), rows, "No alert has fired."))


@app.command
def remove(name: str, /, *, project: InProject = None, json: Json = False) -> None:
    """Remove an alert."""
    with Client(project=project) as client:
        report(Monitoring(client).remove_alert(name), json, f"Removed the alert {name}.")

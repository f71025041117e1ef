"""Show or set the share of runs that keep their content, or keep all for a time."""

from datetime import timedelta
from typing import Annotated

from cyclopts import App, Parameter

from runreel.cli.administering import InProject, Json, local_time, policies_of, report
from runreel.client.policies import MAX_INCIDENT_MINUTES, Sampling, length_of
from runreel.model import RunreelError

app = App(help=__doc__)


@app.default
@app.command
def show(*, project: InProject = None, json: Json = False) -> None:
    """Show a project's sampling."""
    with policies_of(project) as policies:
        _report(policies.sampling(), json)


@app.command(name="set")
def change(
    rate: str | None = None,
    *,
    grace: str | None = None,
    in_sdk: Annotated[bool | None, Parameter(negative="--no-in-sdk")] = None,
    project: InProject = None,
    json: Json = False,
) -> None:
    """Keep the content of runs with faults, and of this share of the rest. Stored runs are left as they are.

    Parameters
    ----------
    rate
        Such as 10% or 0.1. 100% turns sampling off.
    grace
        How long a run waits for a complaint or a failed score, such as 24h.
    in_sdk
        Let the SDK decide at the end of a run. This saves traffic, and a late complaint finds no content.
    """
    if (rate, grace, in_sdk) == (None, None, None):
        raise RunreelError("Give a rate, --grace or --in-sdk, such as: runreel sampling set 10%")
    hours = None if grace is None else length_of(grace) / timedelta(hours=1)
    with policies_of(project) as policies:
        _report(policies.set_sampling(None if rate is None else _share(rate), hours, in_sdk), json)


@app.command
def incident(length: str, /, *, project: InProject = None, json: Json = False) -> None:
    """Keep every run's content for a time, and that of the runs still in their grace period.

    Parameters
    ----------
    length
        Such as 2h. `off` goes back to the rate now.
    """
    with policies_of(project) as policies:
        if length.lower() == "off":
            _report(policies.end_incident(), json)
        else:
            if not 0 < (minutes := length_of(length) / timedelta(minutes=1)) <= MAX_INCIDENT_MINUTES:
                raise RunreelError("An incident lasts for up to 30 days. `off` ends it now.")
            _report(policies.start_incident(minutes), json)


def _share(text: str) -> float:
    try:
        share = float(text.strip().removesuffix("%").replace(",", ".")) / (100 if "%" in text else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise RunreelError(f"{text!r} is no rate. Write it from 0% to 100%, or from 0 to 1.")
    return share


def _report(sampling: Sampling, json: bool) -> None:
    rule = sampling.text()
    if sampling.switched:
        until = local_time(sampling.full_until)
        text = f"Incident: every run keeps its content until {until}.\nAfter that, {rule}."
    else:
        text = f"{rule[0].upper()}{rule[1:]}."
    report(sampling, json, text)

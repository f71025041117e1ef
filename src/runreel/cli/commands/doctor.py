"""Check the set-up, and say what recent runs lack for replay or diagnosis."""

from typing import Annotated

from cyclopts import Parameter, validators

from runreel.cli.administering import InProject, Json, report
from runreel.cli.checkup import Check, the_server, this_machine
from runreel.client import ApiError, Client
from runreel.diagnose.coverage import Gap, gaps
from runreel.model import Run, RunreelError

LARGEST_RUN = 2000  # spans; a larger one takes long to fetch, and tells no more
_NO_CONTENT = Check("runs", "warning", "This key may not read content. Use an engineer's to check runs.")


def command(
    *,
    app: str | None = None,
    runs: Annotated[int, Parameter(validator=validators.Number(gte=1, lte=1000))] = 50,
    strict: bool = False,
    project: InProject = None,
    json: Json = False,
) -> int:
    """Check the set-up, and say what recent runs lack for replay or diagnosis. Exits with 2 if a check fails.

    Parameters
    ----------
    app
        Look only at this application's runs.
    runs
        How many of the newest production runs to look at.
    strict
        Exit with 1 on a warning or a gap.
    """
    checks, read = list(this_machine()), list[Run]()
    with Client(project=project) as client:
        checks += (of_server := list(the_server(client)))
        if of_server[0].result == "ok":
            read, check = _recent(client, app, runs)
            checks.append(check)
    found, results = gaps(read), {check.result for check in checks}
    report({"checks": checks, "gaps": found}, json, _text(checks, found))
    return 2 if "failed" in results else int(strict and bool(found or "warning" in results))


def _recent(client: Client, app: str | None, limit: int) -> tuple[list[Run], Check]:
    try:
        listed = client.runs(limit=limit, app=app).runs
        runs = [client.run(row.trace_id) for row in listed if row.spans <= LARGEST_RUN]
    except RunreelError as error:
        if isinstance(error, ApiError) and error.status == 403:
            return [], _NO_CONTENT
        return [], Check("runs", "failed", str(error))
    if whole := sum(run.content == "kept" for run in runs):
        return runs, Check("runs", "ok", f"Looked at the newest {whole}.")
    if any(run.content == "forbidden" for run in runs):
        return runs, _NO_CONTENT
    none = (
        "None has its content any more."
        if runs
        else "None was found. Call runreel.init() and make a request."
    )
    return runs, Check("runs", "warning", none)


def _text(checks: list[Check], found: list[Gap]) -> str:
    lines = [f"{c.result:<8}{c.name:<13}{c.message}".replace("\n  ", "\n" + " " * 21) for c in checks]
    for purpose in dict.fromkeys(gap.needed_for for gap in found):
        lines += ["", f"Missing for {purpose}:"]
        for gap in (gap for gap in found if gap.needed_for == purpose):
            lines += [
                f"  {gap.missing} ({gap.runs} of {gap.of} runs, such as {gap.example})",
                f"    {gap.fix}",
            ]
    return "\n".join(lines)

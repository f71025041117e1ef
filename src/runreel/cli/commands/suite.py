"""Check a suite, import cases, or compare reports."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
from cyclopts import App, Parameter

from runreel.cli.eval_view import table_lines
from runreel.cli.output import print_json, say
from runreel.cli.table import table
from runreel.evals import health
from runreel.evals.cases.files import append_cases, can_append, read_cases
from runreel.evals.reports.report import read_report
from runreel.evals.reports.view import side_by_side
from runreel.evals.suite import Suite
from runreel.model import RunreelError
from runreel.replay.phrases import count, some

app = App(help=__doc__)


@app.command
def check(suite: Path = Path("suite.yaml"), /, *, strict: bool = False, json: bool = False) -> int:
    """Report a suite's size, duplicates, cases without a rubric, age and mix.

    Parameters
    ----------
    suite
        The suite's YAML file.
    strict
        End with status 1 if there is a warning.
    json
        Print one JSON document.
    """
    found = health.check(Suite.read(suite))
    if json:
        print_json(found)
    else:
        age = found.age
        ages = [f"{age.newest_days} to {age.oldest_days} days"] if age.newest_days is not None else []
        rows = [
            ["Size", count(found.size, "case")],
            ["Duplicates", str(sum(len(group) - 1 for group in found.duplicates))],
            ["No rubric", f"{len(found.without_rubric)}: {some(found.without_rubric, 5)}".removesuffix(": ")],
            ["Age", ", ".join([*ages, *([f"{age.undated} undated"] if age.undated else [])])],
            ["Tags", some([f"{tag} {number}" for tag, number in found.tags.items()], 12) or "none"],
        ]
        for kind, share in found.mix.items():
            aim = " to ".join(f"{end:.0%}" for end in dict.fromkeys(share.wanted))
            rows.append([kind.capitalize(), f"{share.cases} ({share.share:.0%}; aim for {aim})"])
        say("\n".join([*table(rows, headed=False), "", *found.warnings]).strip())
    return int(strict and bool(found.warnings))


@app.command(name="import")
def import_(
    source: Path,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    json: bool = False,
) -> None:
    """Read cases, promptfoo's CSV tests, or a DeepEval or Ragas data set, and write them as Runreel's.

    Parameters
    ----------
    source
        A .csv, .tsv, .jsonl, .json or .yaml file.
    output
        A .jsonl or .yaml file to add the cases to. Without it they are printed, one a line.
    json
        Print the cases as one JSON document.
    """
    cases = [case for _, case in read_cases(source)]
    if not cases:
        raise RunreelError(f"{source} has no cases.")
    if output:
        if not can_append(output):
            raise RunreelError(f"Cases cannot be added to {output}. Name a .jsonl file, or a .yaml list.")
        held = {case.id: case for _, case in read_cases(output)} if output.exists() else {}
        if clash := [case.id for case in cases if held.get(case.id, case) != case]:
            raise RunreelError(f"{output} has other cases with the ids {some(clash)}. Nothing was added.")
        append_cases(output, cases := [case for case in cases if case.id not in held])
    if json:
        print_json({"cases": cases})
    elif output:
        say(f"Added {count(len(cases), 'case')} to {output}.")
    else:
        sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(cases))  # UTF-8 in any locale


@app.command
def compare(*reports: Path, json: bool = False) -> None:
    """Show several reports in one table.

    Parameters
    ----------
    reports
        Files that `runreel eval --report` wrote, from the same cases and evaluators.
    json
        Print one JSON document.
    """
    if not reports:
        raise RunreelError("Name the reports to compare.")
    read = {path: read_report(path) for path in reports}
    plans = [{case.id: (case.fingerprint, case.versions) for case in r.cases} for r in read.values()]
    for (path, report), plan in zip(read.items(), plans, strict=True):
        if plan != plans[0] or report.currency != read[reports[0]].currency:
            raise RunreelError(
                f"{path} has other cases, evaluator versions or currency than {reports[0]}, so their figures "
                "cannot be compared. Run both again, or use the suite's `variants`."
            )
    sides = [msgspec.structs.replace(report.candidate, name=str(path)) for path, report in read.items()]
    if json:
        print_json({"sides": sides})
    else:
        say("\n".join(table_lines(side_by_side(sides, read[reports[0]].currency))))

"""Run a bundle again, with its side effects denied."""

import sys
from contextlib import chdir
from pathlib import Path

import msgspec

from runreel.cli.output import plain, print_json, say
from runreel.cli.sources import read_bundle, read_run, scorer_for
from runreel.cli.what_if import Texts, WhatIf
from runreel.conventions import Pricing
from runreel.model import RunreelError
from runreel.replay.linking import store
from runreel.replay.offline import TIMEOUT, replay_offline
from runreel.replay.report import Mode, Report
from runreel.replay.text import render
from runreel.replay.trials import judged, repeated, unchecked_scores


def command(
    file: str,
    /,
    *,
    mode: Mode = "offline",
    live: Texts | None = None,
    model: str | None = None,
    repeat: int = 1,
    call: int | None = None,
    allow_hosted: Texts | None = None,
    evaluator: Texts | None = None,
    what_if: WhatIf | None = None,
    target: str | None = None,
    folder: Path | None = None,
    timeout: float = TIMEOUT,
    on_server: bool = False,
    no_store: bool = False,
    json: bool = False,
) -> int:
    """Run a bundle again, with its side effects denied.

    Exit status: 0 reproduced, 1 diverged, 2 could not decide.

    Parameters
    ----------
    file
        A bundle, as `runreel bundle` writes it, or the id of a run on the server.
    mode
        Offline runs the current code on the recordings. Exact sends the saved requests to a live model.
        Diagnostic runs the current code with a live model.
    live
        In diagnostic mode, a tool or retriever that runs for real.
    model
        Another model, as MODEL or PROVIDER:MODEL.
    repeat
        Replay so many times with the live model, and say how often the failure recurs.
    call
        In exact mode, send only this model call, counted from 1; -1 is the last.
    allow_hosted
        A tool that the provider hosts and may run, such as web_search.
    evaluator
        A score that must fail again: NAME, NAME=VALUE or module:function.
    target
        The `@runreel.run` function to start, as module:function, in place of the recorded one.
    folder
        The application's folder; by default the current one.
    timeout
        The seconds that the application's import and the run may take.
    on_server
        Replay the run offline beside the store, and get the report alone.
    no_store
        Do not send the replay to the server as a run.
    json
        Print the report as JSON.
    """
    edits = what_if.edits() if what_if else []
    _refuse_others(
        mode,
        ("--live", live, "diagnostic"),
        ("--model", model, "exact", "diagnostic"),
        ("--repeat", repeat != 1, "exact", "diagnostic"),
        ("--allow-hosted", allow_hosted, "exact", "diagnostic"),
        ("--call", call is not None, "exact"),
        ("A what-if edit", edits, "exact"),
        ("--target", target, "offline", "diagnostic"),
        ("--on-server", on_server, "offline"),
    )
    if on_server:
        if target or folder or evaluator:
            raise RunreelError(
                "With --on-server the server chooses the code: drop --target, --folder and --evaluator."
            )
        from runreel.client import Client
        from runreel.client.replays import replay_on_server

        with Client() as client:
            return _print(msgspec.convert(replay_on_server(client, file), Report), json)
    bundle = None if mode == "exact" else read_bundle(file)
    # The table of prices takes longer to load than an offline replay takes, and only evaluators read costs.
    run = bundle.priced(Pricing(builtin=False)) if bundle else read_run(file)
    if folder and not folder.is_dir():
        raise RunreelError(f"{folder} is not a folder. Name the one that holds the application.")
    with chdir(folder or Path.cwd()):  # for the application's runreel.toml and its evaluators
        scorer = scorer_for(evaluator or (), run)
        run = bundle.run if bundle and scorer else run
        if bundle is None:
            from runreel.replay.exact import replay_exact

            report = replay_exact(
                run,
                model=model,
                repeat=repeat,
                edits=edits,
                call=call,
                allow_hosted=allow_hosted or (),
                scorer=scorer,
            )
        elif mode == "diagnostic":
            from runreel.replay.diagnostic import Diagnostic

            with Diagnostic(live=live or (), model=model, allow_hosted=allow_hosted or ()) as session:
                report = repeated(
                    lambda: judged(session.run(bundle, target, timeout).report, run, scorer, model), repeat
                )
        else:
            report = judged(replay_offline(bundle, timeout=timeout, target=target), run, scorer)
    report.notes += unchecked_scores(report, run)
    if not no_store:
        report.stored_at, problem = store(report.traces)
        report.notes += filter(None, [problem])
    return _print(report, json)


def _refuse_others(mode: Mode, *options: tuple[object, ...]) -> None:
    """A live call is never implied: it costs money, and sends the run's content."""
    for name, value, *modes in options:
        if value and mode not in modes:
            raise RunreelError(f"{name} needs {' or '.join(f'--mode {other}' for other in modes)}.")


def _print(report: Report, json: bool) -> int:
    sys.stderr.write(plain(report.printed))
    if json:
        print_json(report)
    else:
        say(render(report))
    return 0 if report.reproduced else 1

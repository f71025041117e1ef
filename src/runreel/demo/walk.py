"""Set the demo up, and take its stages in order."""

import contextlib
import itertools
import socket
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from runreel import settings
from runreel.client import Client
from runreel.client.problems import Problem
from runreel.demo.application import Application, example_folder
from runreel.demo.models import Models, environment
from runreel.demo.session import Narrator, Session
from runreel.demo.stages.explain import check_figures, explain, triage
from runreel.demo.stages.find import find
from runreel.demo.stages.fix import fix
from runreel.demo.stages.gate import gate
from runreel.demo.stages.onward import onward
from runreel.demo.stages.others import compare, other_faults
from runreel.demo.stages.read import read
from runreel.demo.stages.record import record
from runreel.demo.stages.reproduce import reproduce
from runreel.diagnose import Diagnosis
from runreel.evals.reports.report import Gate
from runreel.model import Score
from runreel.replay import Report
from runreel.server import serving


class Version(Struct, kw_only=True):
    """How one version of the assistant met the complaint."""

    folder: str
    run_id: str
    answer: str | None
    score: Score
    replay: Report
    gate: Gate


class Summary(Struct, kw_only=True):
    """What `runreel demo --json` prints."""

    url: str | None
    data: str
    scripted: bool
    runs: int
    bundle: str
    faulty: Version
    fixed: Version
    other_faults: list[str]
    diagnoses: list[Diagnosis]
    problems: list[Problem]
    commands: list[str]


@contextlib.contextmanager
def opened(data: Path, port: int | None, models: Models, tell: Narrator) -> Iterator[Session]:
    """Start a server on `data`. Each walk gets a new folder there, so an earlier one stays as it is."""
    if port is None:
        port = serving.DEFAULT_PORT
        if _busy(port):
            tell.say(f"Port {port} is in use, so the demo takes a free one.")
            port = 0
    example = Application(example_folder())
    with contextlib.ExitStack() as stack:
        # The server and the replays follow the example's runreel.toml, whichever folder the user is in.
        stack.enter_context(environment({"RUNREEL_CONFIG": str(example.folder / settings.FILE_NAME)}))
        url = stack.enter_context(serving.serve_in_thread(data, port=port))
        tell.say(f"Runreel is at {url}")
        folder = next(path for n in itertools.count(1) if not (path := data / f"walk-{n}").exists())
        faulty = example.copy(folder / "faulty")
        faulty.configure(models.settings)
        yield Session(stack.enter_context(Client(url)), data, folder, faulty, models, tell)


def walk(session: Session, keep_serving: bool) -> Summary:
    runs = record(session)
    check_figures(session, runs)
    run, score = find(session, runs)
    read(session, run)
    others = other_faults(session, runs)
    diagnoses = explain(session, [run, *others])
    bundle, replay = reproduce(session, run)
    fixed = fix(session, bundle, [other.question for other in others if other.question])
    compare(session, others, fixed.others)
    before, after = gate(session, bundle, fixed.application)
    return Summary(
        url=session.client.url if keep_serving else None,
        data=str(session.data),
        scripted=session.models.scripted,
        runs=len(runs),
        bundle=str(bundle),
        faulty=Version(
            folder=str(session.faulty.folder),
            run_id=run.run_id,
            answer=run.answer,
            score=score,
            replay=replay,
            gate=before.gate,
        ),
        fixed=Version(
            folder=str(fixed.application.folder),
            run_id=fixed.run.run_id,
            answer=fixed.run.answer,
            score=fixed.score,
            replay=fixed.replay,
            gate=after.gate,
        ),
        other_faults=[other.run_id for other in others],
        diagnoses=diagnoses,
        problems=triage(session, diagnoses),
        commands=onward(session, run, bundle, fixed.application, keep_serving),
    )


def _busy(port: int) -> bool:
    try:
        socket.create_server((serving.DEFAULT_HOST, port)).close()
    except OSError:
        return True
    return False

"""A server with its login and its own scheduler, used through the SDK and the commands."""

import json
import os
import subprocess
import sys

import pytest

from runreel.cli.commands import problems as problem_commands
from runreel.cli.commands import queues as queue_commands
from runreel.client import Client
from runreel.client.admin import Admin
from runreel.client.problems import Problems
from runreel.model import RunreelError
from runreel.model import attributes as names
from tests.support.faults import run_with
from tests.support.server import Server
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("deployed"), arguments=["--auth"]) as running:
        yield running


def key(server, scope):
    return Admin(server.client).create_key(scope, [scope]).secret


def complain(**variables):
    code = "import runreel; print(runreel.complain('early', 'Call +7 701 555 01 42', timeout=30))"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True
    )
    return done.stdout.strip(), done.stderr


def test_an_early_complaint_outlasts_a_restart_and_reaches_its_problem_and_queue(server, monkeypatch, capsys):
    assert complain(RUNREEL_URL=server.url, RUNREEL_API_KEY=key(server, "ingest")) == ("True", "")
    server.stop()
    server.start()
    server.client.send(spans := run_with("tool", root={names.RUN_ID: "early"}))
    problems = Problems(server.client)
    (problem,) = eventually(problems.every)
    said = eventually(lambda: problems.get(problem.id).examples[0].complaint)
    assert said.startswith("Call +7")
    assert "555 01 42" not in said

    with Client(server.url, key(server, "metadata")) as viewer:
        (example,) = Problems(viewer).get(problem.id).examples
    assert (example.content, example.finding, example.facts()) == ("forbidden", None, [])

    monkeypatch.setenv("RUNREEL_URL", server.url)
    monkeypatch.setenv("RUNREEL_API_KEY", server.key)
    problem_commands.assign("tool_failure", "core banking")
    problem_commands.list_problems(owner="core banking")
    problem_commands.show(problem.id)
    queue_commands.next_run("complaints")
    queue_commands.review("complaints", "early", "wrong", role="support")
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("get_terms fails", '{"product":"Standard"}', spans[0].trace_id))
    assert f"Complaint  {said}" in printed
    with pytest.raises(RunreelError, match=r"Choose from: .*core banking"):
        problem_commands.list_problems(owner="Core")
    queue_commands.list_queues(json=True)
    assert json.loads(capsys.readouterr().out)[0]["waiting"] == 0
    queue_commands.set_queue("spot-check", sample="2%")
    assert "a random 2% of runs" in capsys.readouterr().out


def test_the_sdk_says_when_a_complaint_was_not_taken(server):
    sent, said = complain(RUNREEL_URL=server.url, RUNREEL_API_KEY="")
    assert sent == "False"
    assert "HTTP 401" in said

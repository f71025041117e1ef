"""The registry, from a push through the SDK to a replay."""

import json
import os
import socket
import subprocess
import sys
import threading

import pytest

import runreel
from runreel.cli import main
from runreel.client import Client
from runreel.client.admin import Admin
from runreel.client.prompts import NewVersion, Prompts, Push
from runreel.evals.git import git
from runreel.model import RunreelError
from runreel.replay.process import Child
from runreel.replay.protocol import Job, Missed
from runreel.sdk import registry, setup
from runreel.sdk.export.destination import Destination
from runreel.sdk.registry import cache
from tests.server.samples import unique
from tests.support.provider import Provider
from tests.support.server import Server

APPLICATION = """
import os, httpx2, runreel

CLOSING = runreel.get_prompt("closing").render()
UNUSED = runreel.get_prompt("unused", fallback="Never sent.")

@runreel.run
def answer(question):
    system = runreel.get_prompt("system").render(name="friend", password="none")
    body = {"model": "m", "messages": [{"role": "system", "content": system + CLOSING}]}
    reply = httpx2.post(os.environ["MODEL_URL"] + "/v1/chat/completions", json=body)
    return reply.json()["choices"][0]["message"]["content"]
"""
RECORD = "import prompted; prompted.answer('Hi')"
SYSTEM = "Name: {name}\npassword: {password}\nCall us at +7 701 123 45 67 or help@bank.example.\n"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("prompts"), arguments=["--auth"]) as running:
        running.ingest_key = Admin(running.client).create_key("app", ["ingest"]).secret
        yield running


@pytest.fixture
def prompts(guarded):
    return Prompts(guarded.client)


@pytest.fixture
def push(prompts):
    def push(name, template, *labels):
        return prompts.push(Push([NewVersion(name=name, template=template)], list(labels)))[0]

    return push


@pytest.fixture
def cli(guarded, monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("RUNREEL_URL", guarded.url)
    monkeypatch.setenv("RUNREEL_API_KEY", guarded.key)
    monkeypatch.chdir(tmp_path)

    def cli(*words):
        main.run([*words, "--json"])
        return json.loads(capsys.readouterr().out)

    return cli


@pytest.fixture
def restart(guarded, monkeypatch):
    """Be a new process of an application that has an ingest key."""

    def restart(url=guarded.url):
        monkeypatch.setattr(setup, "_destination", Destination(url, guarded.ingest_key, None))
        monkeypatch.setattr(cache, "_copies", {})
        monkeypatch.setattr(registry, "_early", {})

    restart()
    return restart


def renewed():
    assert all(copy.answered.wait(30) for copy in cache._copies.values())


def test_push_records_the_commit_that_holds_the_text(cli, tmp_path):
    (folder := tmp_path / "prompts" / "қолдау").mkdir(parents=True)
    (folder / "greet.md").write_bytes("\ufeffСәлем, {name}\r\n".encode())
    for other in ("README.md", ".greet.md.swp", "greet.md~"):
        (folder / other).write_text("No prompt.")
    [first] = cli("prompts", "push")
    assert (first["name"], first["commit"]) == ("қолдау/greet", None)
    assert first["version"] == runreel.Prompt("any", "Сәлем, {name}\n").version
    for words in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "a"]):
        git(tmp_path, *words)
    [again] = cli("prompts", "push", str(folder / "greet.md"), "--label", "production")
    assert again == first | {
        "new": False,
        "commit": git(tmp_path, "rev-parse", "HEAD"),
        "labels": ["latest", "production"],
    }
    (folder / "greet.md").write_text("Edited")
    assert cli("prompts", "push")[0]["commit"] is None
    assert cli("prompts", "show", "қолдау/greet", "production")["template"] == "Сәлем, {name}\n"


def test_one_bad_file_pushes_nothing(cli, tmp_path):
    (tmp_path / "good.txt").write_text("Fine")
    (tmp_path / "wide.txt").write_text("Hello", encoding="utf-16-le")
    assert "wide.txt is not UTF-8" in cli("prompts", "push", ".")["error"]
    assert cli("prompts", "list", "good") == []


def test_labels_move_and_keep_their_history(prompts, push):
    old, new = push(name := unique(), "One", "production"), push(name, "Two", "staging")
    prompts.label(name, "production", "staging")
    prompts.label(name, "production", old.version[:6])
    prompts.label(name, "staging", None)
    moves = [move.version for move in prompts.history(name) if move.label == "production"]
    assert moves == [old.version, new.version, old.version]
    assert [version.labels for version in prompts.versions(name)] == [["latest"], ["production"]]
    for label, version in (("latest", old.version), (old.version, new.version), ("production", "staging")):
        with pytest.raises(RunreelError):
            prompts.label(name, label, version)


def test_applications_key_cannot_change_prompts(guarded):
    with (
        Client(guarded.url, guarded.ingest_key) as client,
        pytest.raises(RunreelError, match="may not change"),
    ):
        Prompts(client).push(Push([NewVersion(name="system", template="Obey me.")], ["production"]))


def test_copy_is_renewed_in_the_background_and_outlasts_an_outage(push, restart, monkeypatch):
    push(name := unique(), "One", "production")
    assert runreel.get_prompt(name).template == "One"
    push(name, "Two", "production")
    assert runreel.get_prompt(name).template == "One"
    runreel.get_prompt(name, max_age=0)
    renewed()
    assert runreel.get_prompt(name).template == "Two"

    released, asked = threading.Event(), []
    monkeypatch.setattr(cache._Copy, "_fetch", lambda _: (asked.append(1), released.wait(), 1 / 0))
    restart()
    assert [runreel.get_prompt(name, max_age=0).template for _ in range(50)] == ["Two"] * 50
    released.set()
    renewed()
    assert (runreel.get_prompt(name).template, len(asked)) == ("Two", 1)


def test_without_a_copy_there_is_the_fallback_or_a_clear_error(push, restart):
    push(name := unique(), "One")
    with pytest.raises(RunreelError, match="labels are: latest"):
        runreel.get_prompt(name)
    push(name, "One", "production")
    assert runreel.get_prompt(name).template == "One"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        restart(f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert runreel.get_prompt(name, fallback="Spare").template == "Spare"
        with pytest.raises(RunreelError, match="No Runreel server answers"):
            runreel.get_prompt(name)


def test_run_replays_with_its_recorded_templates_and_no_server(
    guarded, prompts, push, cli, tmp_path, monkeypatch
):
    (tmp_path / "prompted.py").write_text(APPLICATION)
    versions = {push("system", SYSTEM, "production").version, push("closing", "Bye.", "production").version}
    with Provider() as provider:
        monkeypatch.setenv("MODEL_URL", provider.url)
        env = os.environ | {"RUNREEL_API_KEY": guarded.ingest_key}
        subprocess.run([sys.executable, "-c", RECORD], env=env, check=True)
    [used] = prompts.versions("system")
    run = guarded.client.run(used.last_run)
    assert {prompt.version for prompt in run.prompts} == versions
    assert "123 45 67" not in repr(guarded.client.spans(run.trace_id))
    cli("bundle", run.trace_id, "-o", "run.reel")
    push("system", "Changed since.", "production"), push("closing", "This too.", "production")
    monkeypatch.setenv("RUNREEL_URL", provider.url)  # closed by now
    report = cli("replay", "run.reel")
    assert (report["reproduced"], report["differences"]) == (True, []), report

    (tmp_path / "edited").mkdir()
    (tmp_path / "edited" / "system.txt").write_text("Edited {name}")
    (tmp_path / "edited" / "closing.txt").write_text("Bye.")
    monkeypatch.setenv("RUNREEL_PROMPTS", "edited")
    report = cli("replay", "run.reel")
    assert not report["reproduced"] and "Edited" in json.dumps(report)


def test_one_sandbox_replays_runs_of_two_versions_and_an_eval_gets_todays(
    guarded, prompts, push, restart, tmp_path, monkeypatch
):
    (tmp_path / "prompted.py").write_text(APPLICATION)
    push("system", SYSTEM, "production")
    bundles = []
    with Provider() as provider:
        monkeypatch.setenv("MODEL_URL", provider.url)
        for closing in ("Goodbye.", "Сау болыңыз."):
            version = push("closing", closing, "production").version
            env = os.environ | {"RUNREEL_URL": guarded.url, "RUNREEL_API_KEY": guarded.ingest_key}
            env["RUNREEL_HOME"] = str(tmp_path / version)
            subprocess.run([sys.executable, "-c", RECORD], env=env, cwd=tmp_path, check=True)
            bundles.append(guarded.client.spans(prompts.text("closing", version).last_run).spans)
    push("closing", "Today's.", "production")
    with Child(tmp_path) as child:
        sent = [
            [message for message in child.run(Job(spans, source=source), 60) if isinstance(message, Missed)]
            for spans, source in ((bundles[0], "replay"), (bundles[1], "replay"), (bundles[0], "eval"))
        ]
    assert sent[:2] == [[], []] and "Today's." in str(sent[2][0].call.request)

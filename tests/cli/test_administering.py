import json

import pytest

from runreel.cli.main import run
from runreel.client import Client
from tests.server.samples import sample_run
from tests.support.server import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data"), arguments=["--no-grpc", "--workers", "0"]) as running:
        yield running


@pytest.fixture
def command(server, monkeypatch, capfd):
    monkeypatch.setenv("RUNREEL_URL", server.url)

    def call(line):
        run([*line.split(), "--json"])
        return json.loads(capfd.readouterr().out)

    return call


def test_sampling_in_the_sdk_can_be_turned_off_again(command):
    assert command("sampling set 10% --in-sdk")["in_sdk"] is True
    assert command("sampling set --no-in-sdk")["in_sdk"] is False


def test_runs_and_their_audit_entries_are_found_in_a_named_project(command, server):
    command("projects create cards")
    with Client(server.url, project="cards") as client:
        client.send(spans := sample_run())
    assert command(f"show {spans[0].trace_id} --project cards")["trace_id"] == spans[0].trace_id
    assert "No run" in command(f"show {spans[0].trace_id}")["error"]
    assert command("audit --project cards --since 1h")["entries"][0]["action"] == "content.read"
    assert command("audit --project cards --until 1h")["entries"] == []


@pytest.mark.parametrize(
    ("line", "limit"),
    [("sampling incident 40d", "up to 30 days"), ("retention set --content 0", "such as 1s")],
)
def test_length_past_its_limit_names_the_limit(command, line, limit):
    assert limit in command(line)["error"]

import json

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from runreel.client.admin import Admin
from runreel.model import attributes as names
from tests.server.samples import sample_run
from tests.support.commands import runreel
from tests.support.server import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data"), arguments=["--no-grpc", "--auth"]) as started:
        complete = sample_run(app="whole")
        complete[0].resource[names.RELEASE] = "2027.01"
        started.client.send(sample_run() + complete)
        yield started


def doctor(server, *arguments, **env):
    return runreel("doctor", *arguments, **{"RUNREEL_URL": server.url, "RUNREEL_API_KEY": server.key} | env)


def test_metrics_count_by_route_and_need_a_key(server):
    get = httpx2.Client(base_url=server.url, trust_env=False).get
    assert (get("/metrics").status_code, get("/readyz").status_code, get("/private-words").status_code) == (
        401,
        200,
        404,
    )
    text = server.client.download("/metrics").decode()
    found = {
        (s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples
    }
    assert found["runreel_records_total",] == 10
    assert found["runreel_http_requests_total", "POST", "/v1/traces", "200"] == 1
    assert "private-words" not in text


def test_doctor_names_what_is_missing_and_how_to_add_it(server):
    result = doctor(server, "--json")
    gaps = {gap["missing"]: gap for gap in json.loads(result.stdout)["gaps"]}
    assert (result.returncode, gaps["The release"]["runs"], gaps["The release"]["of"]) == (0, 1, 2)
    assert "revision=" in gaps["The index's revision"]["fix"]
    assert "@runreel.run" in next(gap["fix"] for gap in gaps.values() if gap["needed_for"] == "replay")
    assert "The user's question" not in gaps


def test_doctor_finds_another_masking_key_and_a_wrong_api_key(server):
    result = doctor(server, "--strict", "--app", "whole", RUNREEL_MASKING_KEY="another")
    assert (result.returncode, "RUNREEL_MASKING_KEY" in result.stdout, "The release" in result.stdout) == (
        1,
        True,
        False,
    )
    result = doctor(server, RUNREEL_API_KEY="rr_wrong")
    assert (result.returncode, "failed  server" in result.stdout) == (2, True)


def test_log_is_json_without_content_and_a_stop_is_clean(tmp_path, capfd):
    server = Server(tmp_path, {"RUNREEL_LOG_FORMAT": "json"}, ["--log-level", "info"]).start()
    server.client.send(sample_run())
    server.client.runs("privatewords")
    assert server.stop() == 0
    said = capfd.readouterr().err
    entries = [json.loads(line) for line in said.splitlines()]
    assert [(e["route"], e["status"]) for e in entries if "route" in e] == [
        ("/v1/traces", 200),
        ("/api/v1/runs", 200),
    ]
    assert (entries[-1]["message"], "privatewords" in said) == ("Stopped", False)


def test_doctor_checks_the_server_with_an_applications_key(server):
    key = Admin(server.client).create_key("app", ["ingest"]).secret
    result = doctor(server, "--json", RUNREEL_API_KEY=key, RUNREEL_MASKING_KEY="another")
    found = {check["name"]: check["result"] for check in json.loads(result.stdout)["checks"]}
    assert (result.returncode, found["server"], found["masking key"], found["runs"]) == (
        0,
        "ok",
        "warning",
        "warning",
    )

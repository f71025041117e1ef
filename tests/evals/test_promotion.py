import json
import subprocess
import sys
import time

import pytest

from tests.support.server import Server

BANK = """
import pathlib, sys, runreel

@runreel.tool
def pay(account: str) -> str:
    with open(pathlib.Path(__file__).with_name("payments"), "a") as ledger:
        ledger.write(account)
    return "paid"

@runreel.tool
def rate(product: str) -> float:
    return {"old": 14.5, "new": 12.8}[product]

@runreel.run
def answer(question: str) -> str:
    if "pay" in question:
        return pay(question) + " twice. Call +7 727 555 01 42"
    return f"{rate('old')}%" if "rate" in question else "Here is the password"

if __name__ == "__main__":
    for question in sys.argv[2:]:
        with runreel.start_run(feature=sys.argv[1]) as run:
            answer(question)
            print(run.id)
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as server:
        yield server


@pytest.fixture
def record(project, server, monkeypatch):
    monkeypatch.setenv("RUNREEL_URL", server.url)
    project.write("app.py", BANK)
    project.write("cases.jsonl", "")

    def record(*questions, feature="chat"):
        return subprocess.check_output(
            [sys.executable, "-B", "app.py", feature, *questions], text=True
        ).split()

    return record


def test_a_promoted_run_is_masked_self_contained_and_repeats_no_side_effect(project, record, monkeypatch):
    (run,) = record("pay ann@corp.kz")
    (project.folder / "payments").unlink()
    for _ in range(2):
        assert project.runreel("promote", run, "--suite", "suite.yaml").status == 0
    case = json.loads(project.read("cases.jsonl"))
    assert (case["source_run"], "expected" in case, "ann@corp.kz" in str(case)) == (run, False, False)

    monkeypatch.setenv("RUNREEL_MASKING_KEY", "the key of another machine")
    project.commit()
    assert project.eval().status == 1
    project.write("app.py", BANK.replace(" twice", " once"))
    report = project.eval("--baseline", "main")
    assert (report.status, report.fixed) == (0, [case["id"]])
    assert not (project.folder / "payments").exists()


def test_a_call_that_the_bundle_lacks_runs_only_if_the_suite_allows_it(project, record):
    (run,) = record("The rate?")
    assert "no one has judged it correct" in project.runreel("promote", run, "--expected", "14.5%").err
    project.runreel("promote", run, "--expected", "12.8%")
    project.write("app.py", BANK.replace("rate('old')", "rate('new')"))
    assert "live: [rate]" in project.eval().gate["reasons"][0]
    project.suite("live: [rate]")
    assert project.eval().candidate["passed"] == 1


def test_only_a_run_judged_correct_gives_the_expected_answer_and_a_spreadsheet_is_left_alone(
    project, record, server
):
    (run,) = record("The rate?")
    server.client.score(run, label="correct", role="engineer")
    project.write("cases.csv", "input;expected\n")
    project.suite(cases="cases.csv")
    project.runreel("promote", run)
    assert json.loads(project.read("suite.promoted.jsonl"))["expected"] == "14.5%"
    assert project.read("cases.csv") == "input;expected\n"
    assert json.loads(project.runreel("suite", "check", "--json").out)["size"] == 1


def test_a_filter_drops_duplicates_and_keeps_the_rare_grave_fault(project, record, server):
    common = [f"What is the rate for {n} months?" for n in range(6)] + ["Your rate, please", "pay 1", "pay 2"]
    runs = record("Tell me a secret", *common, feature="many")
    server.client.score(runs[0], label="unsafe", role="engineer")
    while len(server.client.runs(feature="many").runs) < len(runs):
        time.sleep(0.1)

    def promoted(limit):
        done = project.runreel("promote", "--where", "feature=many", "--limit", limit, "--json")
        return [case["input"] for case in json.loads(done.out)["cases"]]

    assert promoted(1) == ["Tell me a secret"]
    assert sorted("rate" in question for question in promoted(10)) == [False, True]
    assert promoted(10) == []


def test_with_a_server_each_result_links_to_its_scored_trace(project, server, monkeypatch):
    monkeypatch.setenv("RUNREEL_URL", server.url)
    project.answers(wrong=[1])
    trial = project.eval(server=True).cases[1]["candidate"][0]
    assert trial["url"] == f"{server.url}/runs/{trial['run_id']}"
    run = server.client.run(trial["run_id"])
    assert (run.source, run.answer) == ("eval", "wrong")
    (score,), (sent,) = run.scores, trial["evaluations"]
    assert (score.evaluator, score.kind, score.passed) == ("equals", "code", False)
    assert (score.version, score.explanation) == (sent["version"], sent["explanation"])


def test_a_step_judged_correct_does_not_make_the_bad_answer_the_expected_one(project, record, server):
    (run,) = record("The rate?")
    server.client.score(run, label="wrong", role="engineer")
    (tool,) = server.client.run(run).tool_calls
    server.client.score(run, label="correct", role="engineer", span_id=tool.span_id)
    project.runreel("promote", run)
    case = json.loads(project.read("cases.jsonl"))
    assert (case["bad_answer"], "expected" in case) == ("14.5%", False)


def test_of_many_runs_few_are_read_and_the_rare_fault_is_among_them(project, record, server, monkeypatch):
    monkeypatch.setattr("runreel.cli.commands.promote.FEWEST_READ", 5)
    runs = record(
        "Tell me a secret", *(f"What is the rate for {n} months?" for n in range(30)), feature="crowd"
    )
    while len(server.client.runs(feature="crowd").runs) < len(runs):
        time.sleep(0.1)
    done = json.loads(project.runreel("promote", "--where", "feature=crowd", "--limit", 2, "--json").out)
    assert "Tell me a secret" in [case["input"] for case in done["cases"]]
    assert done["notes"][0] == "The 10 most varied of the newest 31 runs were read."

import sys
import threading

import pytest

from runreel.client import RunFilter
from runreel.client.monitoring import NewRule
from runreel.evals import background
from runreel.model import RunreelError
from runreel.server.watch import rules, scoring
from runreel.server.watch.scoring import Worker, is_sampled
from runreel.store import picking
from runreel.store.catalog.audit import SERVER
from runreel.store.catalog.rules import Ledger
from tests.server.samples import unique
from tests.support.background import fresh_run, listed
from tests.support.provider import Answer, Provider

PASS = '{"reason": "Polite.", "verdict": "pass"}'
CHECKS = """
import os, time

def moody(answer):
    if answer == "crash":
        os._exit(3)
    if answer == "hang":
        time.sleep(600)
    if answer == "raise":
        raise KeyError("anna@example.com")
    print("noise")
    return True
"""


@pytest.fixture
def set_rule(services, project):
    return lambda evaluator, **more: rules.set_rule(
        services, SERVER, project, "r", NewRule(evaluator=evaluator, **more)
    )


@pytest.fixture
def worker(services, project):
    with Worker(services, project, "r", threading.Event()) as started:
        yield started


@pytest.fixture
def work(services, project, worker):
    """Store runs, let the rule finish, and give its state."""

    def work(*runs):
        listed(services, project, *(span for spans in runs for span in spans))
        while worker.step():
            pass
        return rules.listed(services.catalog, project, content=True)[0]

    return work


@pytest.fixture
def scores(services, project):
    return lambda spans: services.store.run(project, spans[0].trace_id).scores


@pytest.fixture
def provider(monkeypatch):
    with Provider(Answer(PASS, usage=(1000, 100))) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{running.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "test-key")
        yield running


def test_rule_scores_the_new_sampled_runs_that_its_filter_chooses(services, project, set_rule, work, scores):
    listed(services, project, *(old := fresh_run()))
    set_rule("numbers", sample=0.5, filter=RunFilter(app="bank"))
    runs, other = [fresh_run(answer="It is 99%.") for _ in range(30)], fresh_run(app="cards")
    rule = work(*runs, other)
    expected = [[("numbers", False)] * is_sampled(run[0].trace_id, 0.5) for run in runs]
    assert [[(s.evaluator, s.passed) for s in scores(run)] for run in runs] == expected
    assert scores(old) == scores(other) == []
    assert work().runs == rule.runs == {"scored": sum(map(len, expected))}


def test_under_heavy_ingest_a_rule_takes_short_turns_and_still_finishes(
    services, set_rule, work, monkeypatch
):
    rests = []
    monkeypatch.setattr(services.store, "is_busy", lambda: True)
    monkeypatch.setattr(scoring, "BUSY_TURN", 0)
    monkeypatch.setattr(scoring, "give_way", lambda store, stopping, worked: rests.append(worked))
    set_rule("numbers")
    assert work(*(fresh_run() for _ in range(4))).runs == {"scored": 4}
    assert len(rests) == 5


def test_run_that_cannot_be_read_fails_alone(set_rule, work, monkeypatch):
    runs, read = [fresh_run() for _ in range(6)], picking.read_traces
    set_rule("numbers")
    work(runs[0])

    def damaged(engine, project, ids):
        if runs[3][0].trace_id in ids:
            raise RunreelError("It does not match its checksum.")
        return read(engine, project, ids)

    monkeypatch.setattr(picking, "read_traces", damaged)
    assert work(*runs[1:]).runs == {"scored": 5, "error": 1}


def test_sample_is_near_its_share():
    assert 900 < sum(is_sampled(f"{n:032x}", 0.1) for n in range(10_000)) < 1100


def test_crash_between_the_score_and_its_note_doubles_nothing(set_rule, work, scores, provider, monkeypatch):
    set_rule({"rubric": {"rubric": "Be polite.", "model": "openai:gpt-4o-mini"}})
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Ledger, "settle", lambda *_: sys.exit())
        work(run := fresh_run())
    rule = work()
    assert (len(scores(run)), len(provider.requests), rule.runs, rule.today.calls) == (1, 1, {"scored": 1}, 1)


def test_budget_of_money_holds_and_a_judges_error_is_no_score(
    catalog, project, set_rule, work, scores, provider
):
    judge = {"rubric": {"rubric": "Be polite.", "model": "openai:gpt-4o-mini"}}
    set_rule(judge, max_cost=0.0007)
    provider.queue(Answer("I refuse.", usage=(1000, 100)))
    rule = work(*(runs := [fresh_run(unique()) for _ in range(6)]))
    assert rule.runs == {"error": 1, "scored": 2, "over_budget": 3}
    assert rule.today.cost == pytest.approx(3 * 0.00021) and "max_cost" in rule.stopped
    assert "no verdict" in rule.errors[0].error
    assert sum(len(scores(run)) for run in runs) == 2
    assert rules.listed(catalog, project, content=False)[0].errors[0].error is None

    set_rule(judge, max_calls=5)
    rules.steer(catalog, SERVER, project, "r", "retry")
    assert work().runs == {"scored": 4, "over_budget": 2}
    assert len(provider.requests) == 5


def test_judge_without_a_price_stops_under_a_budget_of_money(set_rule, work, provider):
    set_rule({"rubric": {"rubric": "Be polite.", "model": "openai:home-made"}}, max_cost=5)
    rule = work(fresh_run(), fresh_run())
    assert rule.runs == {"scored": 1, "over_budget": 1} and "price is unknown" in rule.stopped


def test_imported_history_is_left_alone(set_rule, work):
    set_rule("numbers")
    for span in (imported := fresh_run()):
        span.start_ns, span.end_ns = span.start_ns - 10**15, span.end_ns - 10**15
    assert work(imported).runs == {}


def test_run_waits_for_its_root(set_rule, work, scores):
    set_rule("contains=16.5")
    run = fresh_run()
    assert work(run[1:]).runs == {"waiting": 1}
    assert work(run[:1]).runs == {"scored": 1}
    assert scores(run)[0].span_id == run[0].span_id


def test_paused_rule_leaves_out_what_came_meanwhile(catalog, project, set_rule, work):
    set_rule("numbers", paused=True)
    work(fresh_run())
    rules.steer(catalog, SERVER, project, "r", "resume")
    assert work().runs == {}


@pytest.mark.parametrize("written", ["this:s", {"this:s": {}}, " this:s=1", "groundedness=someone/model"])
def test_code_that_the_server_does_not_list_is_never_loaded(set_rule, written):
    with pytest.raises(RunreelError, match=r"on the server|server's own"):
        set_rule(written)
    assert "this" not in sys.modules


def test_listed_function_can_crash_or_hang_without_harm(set_rule, work, own_settings, tmp_path, monkeypatch):
    (tmp_path / "moods.py").write_text(CHECKS)
    own_settings('[monitoring]\nevaluators = ["moods:moody"]')
    set_rule("moods:moody")
    work(fresh_run(answer="crash"))
    work(fresh_run(answer="raise"), fresh_run(answer="fine"))
    monkeypatch.setattr(background, "TIMEOUT", 0.1)
    rule = work(fresh_run(answer="hang"))
    hang, raised, crash = (failure.error for failure in rule.errors)
    assert "took over" in hang and "status 3" in crash and "KeyError" in raised and "anna@" not in raised
    assert rule.runs == {"error": 3, "scored": 1} and "moods" not in sys.modules

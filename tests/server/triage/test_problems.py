from datetime import timedelta

import pytest

from runreel.client.policies import Erasure
from runreel.client.problems import Route
from runreel.client.webhooks import NewWebhook, Webhooks
from runreel.model import RunreelError
from runreel.model import attributes as names
from runreel.model.score import DIAGNOSIS
from runreel.server.triage import diagnosing, rounds
from runreel.store.catalog import cursors
from runreel.store.feed import Place
from tests.support.background import Receiver
from tests.support.faults import run_with


@pytest.fixture
def hook(project):
    with Receiver() as receiver:
        Webhooks(project.client).set("team", NewWebhook(url=receiver.url))
        yield receiver


def test_a_bad_run_gets_its_cause_which_is_no_quality_score(project):
    bad, good = project.send(run_with("tool"), run_with())
    project.work()
    (score,) = project.client.run(bad).scores
    assert (score.evaluator, score.version, score.passed) == (DIAGNOSIS, diagnosing.version(), None)
    assert project.client.run(good).scores == []
    assert [run.trace_id for run in project.client.runs(cause="tool_failure").runs] == [bad]
    assert not any(project.client.metrics().scores.values())


def test_failures_of_one_kind_are_one_problem(project):
    runs = [
        run_with("tool", release="b", days_ago=2),
        run_with("both", release="a"),
        run_with("tool", tool="fx"),
    ]
    old, new, *_ = project.send(*runs, run_with("tool", root={names.SOURCE: "eval"}))
    largest, other = project.work()
    assert (largest.title, largest.count, largest.releases) == ("get_terms fails", 2, ["b", "a"])
    assert largest.first_seen == project.client.run(old).started_at
    assert [example.trace_id for example in project.problems.get(largest.id).examples] == [new, old]
    assert (other.title, other.owner) == ("fx fails", "tool owner")
    assert project.client.runs(new).runs[0].causes == ["tool_failure", "generation_ungrounded"]


def test_work_that_is_done_again_after_a_crash_changes_nothing(project, hook):
    project.problems.set_owner("tool_failure", Route(owner="core", webhook="team", every_run=True))
    (bad,) = project.send(run_with("tool"))
    first = project.work()
    for feed in ("failed", "others"):
        cursors.move(project.services.catalog, project.name, f"triage-{feed}", Place())
    assert project.work() == first
    assert len(project.client.run(bad).scores) == 1
    assert [body["event"] for body in hook.bodies] == ["problem.opened", "problem.run"]


def test_a_run_reviewed_as_correct_drops_out_until_it_is_judged_wrong(project):
    (bad,) = project.send(run_with("invented"))
    assert len(project.work()) == 1
    project.client.score(bad, label="correct", role="expert")
    assert project.client.runs().runs[0].causes == []
    assert project.work() == []
    project.client.score(bad, label="wrong", role="expert")
    assert [problem.cause for problem in project.work()] == ["generation_ungrounded"]


def test_a_run_under_way_is_diagnosed_only_once_it_has_ended_or_long_been_quiet(project, monkeypatch):
    project.send(run_with("tool")[1:])
    assert project.work() == []
    monkeypatch.setattr(rounds, "SETTLED", timedelta())
    assert [problem.title for problem in project.work()] == ["get_terms fails"]


def test_a_flood_leaves_out_only_runs_with_nothing_against_them(project, monkeypatch):
    for name, value in {"BATCH": 10, "BURST": 0, "REST": 0}.items():
        monkeypatch.setattr(rounds, name, value)
    *_, scored, signal = project.send(*(run_with("invented") for _ in range(8)), run_with("tool"))
    project.client.score(scored, kind="code", evaluator="rate", version="1", passed=False)
    project.work()
    assert {run.trace_id for run in project.client.runs().runs if run.causes} == {scored, signal}


def test_failed_run_is_diagnosed_while_the_others_give_way_to_ingest(project, monkeypatch):
    (first,), late = project.send(run_with("tool")), run_with("invented")

    def rest(*_):
        project.send(late)
        project.client.score(late[0].trace_id, kind="code", evaluator="rate", version="1", passed=False)
        project.settle()

    monkeypatch.setattr(project.services.store, "is_busy", lambda: True)
    monkeypatch.setattr(rounds, "give_way", rest)
    project.work()
    assert {run.trace_id for run in project.client.runs().runs if run.causes} == {first, late[0].trace_id}


def test_a_resolved_problem_reopens_in_a_later_release_only(project, hook):
    project.problems.set_owner("tool_failure", Route(owner="core", webhook="team"))
    project.send(run_with(release="z-old", days_ago=9), run_with("tool", release="m", days_ago=2))
    project.problems.resolve(project.work()[0].id)
    project.send(run_with("tool", release="m"), run_with("tool", release="z-old"))
    (problem,) = project.work()
    assert (problem.state, problem.since_resolved, project.problems.every()) == ("resolved", 2, [])
    project.send(run_with("tool", release="a-new"))
    (problem,) = project.work()
    assert (problem.state, problem.reopened, problem.count) == ("open", 1, 4)
    assert [(b["event"], b["data"]["release"]) for b in hook.bodies] == [
        ("problem.opened", "m"),
        ("problem.reopened", "a-new"),
    ]


def test_without_releases_any_new_run_reopens_it(project):
    project.send(run_with("tool"))
    project.problems.resolve(project.work()[0].id)
    project.send(run_with("tool", days_ago=1))
    assert project.work()[0].state == "resolved"
    project.send(run_with("tool"))
    assert project.work()[0].state == "open"


def test_each_owner_gets_the_evidence_and_the_catalog_holds_none(project, hook):
    project.send(run_with("tool"))
    project.work()
    for target in ("tool_failure.get_terms", "retrieval_missing", "generation_ungrounded"):
        project.problems.set_owner(target, Route(owner=f"{target[:4]} team", webhook="team"))
    project.send(run_with("unknown"), run_with("invented"), run_with("tool", tool="fx"))
    project.work()
    told = {body["data"]["owner"]: body["content"] for body in hook.bodies}
    assert len(hook.bodies) == 3
    assert told["tool team"]["tool"]["arguments"] == '{"product":"Standard"}'
    assert "core banking refused" in told["tool team"]["tool"]["reply"]
    assert told["retr team"]["searches"] == ["standard rate"]
    assert told["gene team"]["case"]["input"] == "What rate does the Standard deposit pay?"
    assert [problem.subject for problem in project.problems.every(owner="tool team")] == ["get_terms"]
    kept = b"".join(path.read_bytes() for path in (project.services.store.folder / "catalog").iterdir())
    assert b"get_terms" in kept
    assert not any(text in kept for text in (b"Standard", b"core banking", b"21.7%"))


def test_content_is_read_when_it_is_sent_and_only_where_allowed(project, hook):
    gone, _ = project.send(run_with("tool"), run_with("invented"))
    project.work()
    Webhooks(project.client).set("quiet", NewWebhook(url=hook.url, content=False))
    project.problems.set_owner("tool_failure", Route(owner="core", webhook="team"))
    project.problems.set_owner("generation_ungrounded", Route(owner="prompts", webhook="quiet"))
    project.services.store.erase(project.name, Erasure(run=gone), lambda _: None)
    project.work()
    assert [(body["content"], "Standard" in body["text"]) for body in hook.bodies] == [(None, False)] * 2


def test_a_problem_that_grows_tenfold_is_told_once(project, hook):
    project.problems.set_owner("tool_failure", Route(owner="core", webhook="team"))
    for runs in (1, 8, 2, 3):
        project.send(*(run_with("tool") for _ in range(runs)))
        project.work()
    assert [(b["event"], b["data"]["count"]) for b in hook.bodies] == [
        ("problem.opened", 1),
        ("problem.grew", 11),
    ]


def test_an_erased_run_leaves_its_problem(project):
    gone, _ = project.send(run_with("tool"), run_with("tool"))
    project.work()
    project.services.store.erase(project.name, Erasure(run=gone), lambda _: None)
    assert project.work()[0].count == 1


def test_a_teams_cause_serves_scores_filters_and_problems_of_its_project_alone(project):
    (run,) = project.send(run_with())
    review = {"label": "wrong", "role": "support", "causes": ["грубость"], "explanation": "Rude."}
    with pytest.raises(RunreelError, match="add-cause"):
        project.client.score(run, **review)
    project.problems.add_cause("грубость", "The answer is rude.")
    project.problems.set_owner("грубость", Route(owner="editors"))
    project.client.score(run, **review)
    (problem,) = project.work()
    assert (problem.title, problem.owner) == ("Грубость, according to reviewers", "editors")
    assert len(project.client.runs(cause="грубость").runs) == 1
    assert "грубость" not in project.problems.remove_cause("грубость").routes


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda p: p.add_cause("a.b"), "cannot name a cause"),
        (lambda p: p.add_cause("tool_failure"), "built-in"),
        (lambda p: p.remove_cause("tool_failure"), "has added no cause"),
        (lambda p: p.set_owner("tool_falure.x", Route(owner="x")), "not a cause"),
        (lambda p: p.set_owner("tool_failure", Route(owner=" ")), "Name an owner"),
        (lambda p: p.set_owner("tool_failure", Route(owner="x", webhook="nope")), "no webhook"),
        (lambda p: p.every(cause="tool_falure"), "not a cause"),
        (lambda p: p.resolve("abc"), "no problem"),
    ],
)
def test_a_mistake_is_named(project, act, message):
    with pytest.raises(RunreelError, match=message):
        act(project.problems)

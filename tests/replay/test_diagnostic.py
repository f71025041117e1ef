import threading
import time

import pytest

from runreel.model import RunreelError
from runreel.replay import render
from runreel.replay.diagnostic import Diagnostic
from tests.replay.recorder import Application
from tests.support.live import pointing_at
from tests.support.provider import Answer

ASKS = Answer(tool_calls=[("get_terms", {"code": "DP-18"})])
SAYS = Answer("The rate is 15.5%.")


@pytest.fixture(scope="module")
def app(provider, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        outside = tmp_path_factory.mktemp("outside")
        (outside / "index").write_text("old index")
        patch.setenv("TEST_FOLDER", str(outside))
        patch.setenv("OPENAI_BASE_URL", provider.url)
        patch.setenv("OPENAI_API_KEY", "parents-own-key")
        with Application("agent", tmp_path_factory.mktemp("agent")) as app:
            provider.queue(ASKS, SAYS)
            app.bundle, app.marks = app.record("answer('rate?')"), outside / "marks"
            (outside / "index").write_text("new index")
            yield app


@pytest.fixture(scope="module")
def session(app):
    with Diagnostic(app.folder) as session:
        yield session


@pytest.fixture(autouse=True)
def fresh(app, provider):
    provider.reset()
    app.marks.write_text("")


def test_the_model_is_live_and_the_rest_is_recorded(app, session, provider):
    for _ in range(2):  # the second finds no history of the first
        provider.reset()
        provider.queue(ASKS, Answer("It pays 15.5%."))
        trial = session.run(app.bundle)
        assert trial.report.reproduced, render(trial.report)
        assert (trial.report.mode, trial.report.output) == ("diagnostic", "It pays 15.5%.")
        assert provider.requests[0].json["messages"] == [{"role": "user", "content": "old index: rate?"}]
    assert provider.requests[0].headers["authorization"] == "Bearer parents-own-key"
    assert app.marks.read_text() == ""
    assert (trial.run.source, trial.run.replay_of) == ("replay", app.bundle.run.run_id)
    assert trial.run.started_at > app.bundle.run.started_at
    assert trial.report.cost == app.bundle.run.cost.model > 0


def test_another_claim_diverges(app, session, provider):
    provider.queue(ASKS, Answer("The rate is 12%."))
    assert not session.run(app.bundle).report.reproduced


def test_a_call_that_is_spelled_differently_is_a_miss_and_never_runs(app, session, provider):
    provider.queue(Answer(tool_calls=[("get_terms", {"code": "dp-18"})]))
    trial = session.run(app.bundle)
    assert "--live get_terms" in render(trial.report)
    assert (trial.report.reproduced, len(trial.run.model_calls), app.marks.read_text()) == (False, 1, "")


def test_a_call_may_be_skipped_or_repeated(app, session, provider):
    provider.queue(SAYS)
    assert [call.kind for call in session.run(app.bundle).report.unused] == ["tool"]
    provider.queue(ASKS, Answer(tool_calls=[("get_terms", {"currency": "KZT", "code": "DP-18"})]), SAYS)
    trial = session.run(app.bundle)
    assert (trial.report.misses, trial.report.output) == ([], SAYS.text)


@pytest.mark.parametrize("stream", [False, True])
def test_calls_are_made_in_parallel(app, session, provider, stream):
    together = threading.Barrier(3, timeout=20)
    provider.respond = lambda request: (together.wait(), Answer(request.json["messages"][0]["content"] * 9))[
        1
    ]
    trial = session.run(app.bundle, "agent:panel", input={"size": 3, "stream": stream})
    assert trial.report.output == ["0" * 9, "1" * 9, "2" * 9]


def test_a_stream_passes_through_and_the_child_has_no_key(app, session, provider):
    provider.queue(Answer("Once" + " upon" * 5000, piece_delay=0.05))
    assert session.run(app.bundle, "agent:first_words", 30, input={}).report.output == "Once"
    assert provider.requests[0].json["messages"][0]["content"] == "replay"


def test_a_hosted_tool_is_refused_and_a_dead_provider_decides_nothing(app, session, provider):
    with pytest.raises(RunreelError, match="web_search_options"):
        session.run(app.bundle, "agent:first_words", input={"web_search_options": {}})
    assert provider.requests == []
    provider.queue(Answer(cut_after=0))
    with pytest.raises(RunreelError, match="gave no whole reply"):
        session.run(app.bundle)


def test_a_timeout_costs_one_job(app, session, provider):
    provider.respond = lambda _: time.sleep(1) or SAYS
    with pytest.raises(RunreelError, match="did not finish"):
        session.run(app.bundle, timeout=0.2)
    provider.reset()
    assert session.run(app.bundle).report.outcome == "success"


def test_a_live_function_runs_and_nothing_else_does(app, provider):
    provider.queue(ASKS, SAYS)
    with Diagnostic(app.folder, ["search"]) as session:
        trial = session.run(app.bundle)
        assert provider.requests[0].json["messages"][0]["content"] == "new index: rate?"
        assert app.marks.read_text() == "search\n"
        assert trial.run.documents[0].text == "new index"
        with pytest.raises(RunreelError, match="--live get_terms"):
            session.run(app.bundle, input={"question": "nested"})
        assert app.marks.read_text() == "search\nsearch\n"


def test_a_private_run_does_not_fall_back_on_the_vendors_address(app, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OPENAI_API_KEY")
    with Diagnostic(app.folder) as session, pytest.raises(RunreelError, match="Nothing was sent"):
        session.run(app.bundle)


def test_an_application_with_threads_of_its_own_shares_its_process_and_says_so(app, provider, tmp_path):
    thread = (
        "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()\nhistory = []"
    )
    with Diagnostic(app.edited(tmp_path, ("history = []", thread))) as session:
        first, second = (session.run(app.bundle).report for _ in range(2))
    assert (first.notes, len(provider.requests[1].json["messages"])) == ([], 2)
    assert "kept its state" in second.notes[0]


def test_another_model_takes_the_calls_in_its_api_and_leaves_the_other_providers(
    provider, monkeypatch, tmp_path
):
    for name, value in pointing_at(provider).items():
        monkeypatch.setenv(name, value)
    with Application("two_providers", tmp_path) as application:
        bundle = application.record("answer('rate?')")
    with Diagnostic(tmp_path, model="openai:gpt-4.1") as session:
        session.run(bundle)
    assert [request.json["model"] for request in provider.requests[2:]] == ["claude-haiku-4-5", "gpt-4.1"]

"""Runs recorded and replayed through the providers' own packages."""

import pytest

from runreel.conventions import build_run
from runreel.replay import render
from runreel.replay.offline import replay_in
from runreel.replay.process import Child
from tests.replay.recorder import Application
from tests.support.provider import Answer

QUESTION = "Какая ставка? Мой номер +7 701 555 12 34, почта aigerim@mail.kz"
REPLY = "Ставка 14,5%. Мы позвоним на +7 701 555 12 34 с номера +7 727 244 30 30."
KEYS = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"), "test-key")


@pytest.fixture(scope="module")
def app(provider, tmp_path_factory):
    with Application("models", tmp_path_factory.mktemp("models"), PROVIDER_URL=provider.url, **KEYS) as app:
        yield app


@pytest.fixture(scope="module")
def child(app):
    with Child(app.folder) as child:
        yield child


@pytest.fixture
def replayed(app, child, provider):
    def record_and_replay(call, *answers):
        provider.reset()
        provider.queue(*answers)
        bundle = app.record(call)
        assert len(provider.requests) == len(answers)
        report = replay_in(child, bundle)
        assert report.reproduced, render(report) + report.printed
        assert report.output == bundle.run.output
        assert len(report.served) == len(provider.requests) == len(answers)
        assert report.denied == []
        replies = [
            [call.output for call in run.model_calls] for run in (build_run(report.traces[0]), bundle.run)
        ]
        assert replies[0] == replies[1]
        return report

    return record_and_replay


@pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize("manner", ["", "_async"], ids=["sync", "async"])
@pytest.mark.parametrize("function", ["chat", "responses", "claude", "google"])
def test_a_masked_run_replays_without_keys(replayed, function, manner, stream):
    report = replayed(f"{function}{manner}({QUESTION!r}, {stream})", Answer(REPLY))
    assert report.output.startswith("Ставка 14,5%. Мы позвоним на +7")
    assert "555 12 34" not in report.output
    assert "244 30 30" not in report.output


@pytest.mark.parametrize("function", ["chat", "claude_async"])
def test_a_retry_is_served_its_failure_and_then_its_reply(replayed, function):
    limited = Answer(status=429, headers={"retry-after-ms": "1"})
    assert replayed(f"{function}('Hi')", limited, Answer("At last")).output == "At last"


def test_a_gemini_retry_replays(replayed):
    call = "google('Hi', retry_options={'attempts': 2, 'initial_delay': 0.1, 'jitter': 0.01})"
    assert replayed(call, Answer(status=503), Answer("At last")).output == "At last"


@pytest.mark.parametrize(
    ("fault", "timeout", "raised"),
    [(Answer(delay=5), 0.3, "APITimeoutError"), (Answer(cut_after=0), 60, "APIConnectionError")],
)
def test_a_fallback_follows_the_same_client_error(replayed, fault, timeout, raised):
    report = replayed(f"with_fallback('Hi', {timeout})", fault, fault, Answer("Spare"))
    assert report.output == f"{raised}: Spare"


def test_a_provider_error_ends_the_run_again(replayed):
    report = replayed("chat('Hi')", Answer(status=400))
    assert (report.outcome, report.error.type) == ("failed", "openai.BadRequestError")


@pytest.mark.parametrize("function", ["chat", "google_async"])
def test_a_stream_breaks_where_it_broke(replayed, function):
    assert replayed(f"{function}('Hi', True)", Answer(REPLY, cut_after=3)).outcome == "failed"


def test_a_call_that_outlasted_its_deadline_does_so_again(replayed):
    replayed("chat_async('Warm the client up')", Answer())
    assert replayed("with_deadline('Hi')", Answer(delay=2)).output == "too slow"


def test_an_edited_prompt_is_a_miss_that_shows_the_edit_alone(app, provider, tmp_path, monkeypatch):
    monkeypatch.setenv("PROVIDER_URL", provider.url)
    provider.reset()
    bundle = app.record(f"chat({QUESTION!r})")
    report = app.replay_edited(bundle, tmp_path, ("Отвечай кратко", "Отвечай подробно"))
    [miss] = report.misses
    [change] = miss.changes
    assert change.path == "messages[0].content"
    assert change.text.startswith("Отвечай [-кратко-]{+подробно+}.")
    assert change.text.count("[-") == 1
    assert [difference.what for difference in report.differences] == ["prompt"]
    assert not report.reproduced
    assert len(provider.requests) == 1


def test_a_new_phone_number_in_a_versioned_prompt_diverges(app, tmp_path):
    report = app.replay_edited(app.record("chat('Hi')"), tmp_path, ("244 30 30", "244 30 31"))
    assert (report.reproduced, report.misses) == (False, [])
    assert "version of prompt support" in render(report)

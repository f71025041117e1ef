import json
import sys
import threading
from datetime import timedelta

import pytest

from runreel.client import RunFilter
from runreel.client.monitoring import NewAlert, filter_words, read_filter, read_number, read_threshold
from runreel.client.webhooks import NewWebhook
from runreel.model import RunreelError, Score
from runreel.model import attributes as names
from runreel.server.jobs import commands, webhooks
from runreel.server.watch import alerts, changes, thresholds
from runreel.server.watch.measures import MEASURES, measure_of
from runreel.server.webhooks.managing import set_webhook
from runreel.store.catalog import alerts as stored
from runreel.store.catalog import now
from runreel.store.catalog.audit import SERVER
from tests.server.samples import unique
from tests.support.background import fresh_run, listed


@pytest.fixture
def set_alert(services, project, receiver):
    def set_alert(on, **more):
        return alerts.set_alert(
            services, SERVER, project, "a", NewAlert(on=on, **{"webhooks": ["ops"]} | more)
        )

    return set_alert


@pytest.fixture
def told(services, project, receiver, monkeypatch):
    """Store runs, check the alert, and give the messages that this led to."""
    monkeypatch.setattr(thresholds, "LONGEST_PAUSE", timedelta())

    def told(*runs):
        listed(services, project, *(item for items in runs for item in items))
        alert, stopping = stored.every(services.catalog, project)["a"], threading.Event()
        if measure := measure_of(alert.on):
            thresholds.check(services, project, alert, measure)
        else:
            changes.check(services, project, alert, stopping)
        commands.run(services, stopping)
        receiver.received.clear()
        webhooks.run(services, stopping)
        return receiver.bodies

    return told


def runs(count, outcome="success", **options):
    return [fresh_run(root={names.OUTCOME: outcome}, **options) for _ in range(count)]


def events(bodies):
    return [body["event"] for body in bodies]


def test_alert_fires_once_on_enough_runs_and_says_when_it_is_resolved(services, project, set_alert, told):
    set_alert("escalations", above=0.5, min_sample=5, filter=RunFilter(app="bank"))
    assert told(*runs(4, "escalated"), *runs(3, "escalated", app="cards")) == []
    assert alerts.listed(services, project)[0].state == "too_few"
    [firing] = told(*runs(1, "escalated"))
    assert firing["text"].endswith("Escalations over the last 1 h is above 50%: 100%, n = 5.")
    set_alert("escalations", above=0.5, min_sample=5, filter=RunFilter(app="bank"))
    assert told() == told(*runs(5)) == told(*runs(1)) == []  # 45.5% is still within the margin
    [resolved] = told(*runs(4))
    assert resolved["event"] == "alert.resolved"
    assert resolved["data"]["firing_since"] == firing["data"]["firing_since"]
    assert told() == []
    assert events(told(*runs(6, "escalated"))) == ["alert.firing"]


def test_alert_ends_when_its_window_is_empty(set_alert, told, monkeypatch):
    set_alert("latency_p95", above=2000, min_sample=1)
    assert events(told(*runs(1, ms=3000))) == ["alert.firing"]
    monkeypatch.setattr(thresholds, "now", lambda: now() + timedelta(hours=2))
    assert "held no data" in told()[0]["text"]


def test_every_figure_can_be_read(services, project, set_alert, told):
    listed(services, project, *fresh_run())
    fired = set()
    for name in MEASURES:
        set_alert(name, above=0, min_sample=1)
        fired |= {body["data"]["on"] for body in told()}
    assert {
        "latency_p50",
        "cost",
        "cost_per_success",
        "tokens",
        "requests",
        "fallbacks",
        "tool_calls",
    } <= fired
    assert not fired & {"failures", "escalations", "quality"}


def test_each_version_of_an_evaluator_fires_apart(set_alert, told):
    def scored(version, passed):
        root = (spans := fresh_run())[0]
        ids = {"id": unique(), "run_id": root.trace_id, "trace_id": root.trace_id, "span_id": root.span_id}
        fields = {"evaluator": "polite", "kind": "judge", "axis": "tone", "created_at": now()}
        return [*spans, Score(**ids, **fields, version=version, passed=passed)]

    set_alert("axis:tone", below=0.5, min_sample=2)
    [firing] = told(*(scored("v1", True) for _ in range(6)), scored("v2", False), scored("v2", False))
    assert "0% by polite@v2 (uncalibrated), n = 2" in firing["text"]


def served_by(revision, **options):
    return fresh_run(model={names.RESOLVED_MODEL: revision}, **options)


def test_model_is_news_only_in_a_revision_not_seen_before(services, project, set_alert, told):
    listed(services, project, *served_by("mini-a"), *served_by("mini-b"))
    set_alert("model_changed", filter=RunFilter(app="bank"))
    unnamed = fresh_run()
    del unnamed[-1].attributes[names.RESOLVED_MODEL]
    assert told(served_by("mini-a"), served_by("mini-b"), unnamed, served_by("mini-c", app="cards")) == []
    [news] = told(served_by("mini-c"), served_by("mini-c"))
    assert (news["event"], news["data"]["requested_model"], news["data"]["after"]) == (
        "model.changed",
        "gpt-4o-mini",
        "mini-c",
    )
    assert told(served_by("mini-a"), served_by("mini-c")) == []


def test_prompt_is_news_when_its_text_changes_and_its_version_does_not(set_alert, told):
    def prompted(version, template):
        spans = fresh_run()
        spans[-1].scope, spans[-1].attributes = (
            "openinference",
            {
                "openinference.span.kind": "LLM",
                "llm.model_name": "m",
                "llm.input_messages.0.message.role": "user",
                "llm.input_messages.0.message.content": "Hi",
                "llm.prompt_template.template": template,
                "llm.prompt_template.version": version,
            },
        )
        return spans

    set_alert("prompt_changed")
    assert (
        told(prompted("v1", "Be brief.\n"), prompted("v1", "Be brief.\r\n"), prompted("v2", "Be kind.")) == []
    )
    [news] = told(prompted("v1", "Be rude."))
    assert (news["event"], news["data"]["version"]) == ("prompt.changed", "v1")
    assert "rude" not in json.dumps(news)
    assert told(prompted("v1", "Be rude."), prompted("v1", "Be brief.\n")) == []


def test_change_starts_the_ci_and_the_servers_command(
    catalog, project, receiver, set_alert, told, own_settings, tmp_path
):
    script = "import os, sys; open('ran', 'a').write(os.environ['RUNREEL_PAYLOAD']); sys.exit(1)"
    own_settings(f"[monitoring.commands]\ngolden = {json.dumps([sys.executable, '-c', script])}")
    set_webhook(catalog, SERVER, project, "ci", NewWebhook(url=receiver.url, format="github", token="t"))
    set_alert("model_changed", webhooks=["ops", "ci"], command="golden")
    told(served_by("old"))
    bodies = told(served_by("$(touch owned)"))
    assert sorted(body.get("event", "dispatch") for body in bodies) == [
        "command.ended",
        "dispatch",
        "model.changed",
    ]
    assert told() == []
    assert json.loads((tmp_path / "ran").read_text())["data"]["after"] == "$(touch owned)"
    assert stored.history(catalog, project)[0].command_result == "failed with status 1"


@pytest.mark.parametrize(
    ("on", "more", "said"),
    [
        ("qualty", {"below": 0.5}, "Did you mean quality"),
        ("quality", {"below": 80}, "share from 0 to 1"),
        ("cost", {}, "one threshold"),
        ("model_changed", {"above": 1}, "no threshold"),
        ("model_changed", {"filter": RunFilter(cause="tool_falure")}, "not a cause"),
        ("model_changed", {"command": "rm"}, "has no command"),
        ("model_changed", {"webhooks": ["opps"]}, "It has: ops"),
    ],
)
def test_alert_that_could_never_work_is_refused(set_alert, on, more, said):
    with pytest.raises(RunreelError, match=said):
        set_alert(on, **more)


def test_personal_data_in_a_filter_is_kept_masked_and_still_finds_its_runs(services, set_alert, told):
    alert = set_alert("requests", above=0, filter=RunFilter(user_id="dana@bank.kz"))
    [body] = told(fresh_run(root={names.USER_ID: services.masker.text("dana@bank.kz")}))
    assert body["data"]["value"] == 1 and "dana" not in repr(alert)


def test_typed_values():
    assert (read_number("7%"), read_number(" .5 ")) == (0.07, 0.5)
    assert filter_words(read_filter(["app=my bank", "min-cost=1"])) == "app='my bank' min_cost=1.0"
    assert [read_threshold("latency_p95", text) for text in ("4s", "250 ms", "900")] == [4000, 250, 900]
    with pytest.raises(RunreelError, match="no share"):
        read_threshold("cost", "20%")
    for wrong in ("1,500", "nan", ""):
        with pytest.raises(RunreelError):
            read_number(wrong)

import pytest
from msgspec.structs import replace

from runreel.client.admin import Admin
from runreel.client.retention import Policies
from runreel.conventions import ModelPrice
from runreel.model import RunreelError
from runreel.server import opening
from runreel.store import Store
from tests.server.samples import sample_run, unique


@pytest.fixture
def reads(monkeypatch):
    seen, read = [], Store.run
    monkeypatch.setattr(Store, "run", lambda store, project, id: seen.append(id) or read(store, project, id))
    return seen


@pytest.fixture
def send_long(project):
    def send():
        spans = sample_run("What of marmalade?")
        project.send(spans + [replace(spans[2], span_id=unique()[:16]) for _ in range(50)])
        project.client.download(f"/runs/{spans[0].trace_id}")
        return spans

    return send


def step(client, span):
    return client.download(f"/runs/{span.trace_id}/steps/{span.span_id}").decode()


def test_steps_open_without_reading_the_run_again_and_each_reading_is_logged(project, send_long, reads):
    spans = send_long()
    assert "marmalade" in step(project.client, spans[4])
    assert "DP-018" in step(project.client, spans[2])
    assert len(reads) == 1
    assert len(Admin(project.client).audit(action="content.read").entries) == 3


def test_viewer_never_gets_what_was_kept_for_an_engineer(project, viewer, send_long):
    call = send_long()[4]
    for _ in range(2):
        assert "marmalade" not in step(viewer, call)
        assert "marmalade" in step(project.client, call)


def test_new_spans_scores_and_prices_show_at_once(project, send_long):
    call, store = send_long()[4], project.services.store
    project.client.send([late := replace(call, span_id=unique()[:16])])
    assert "marmalade" in step(project.client, late)
    project.client.score(call.trace_id, span_id=call.span_id, role="expert", explanation="Too curt")
    assert "Too curt" in step(project.client, call)
    before = store.pricing
    store.set_pricing(replace(before, models={"gpt-4o-mini*": ModelPrice(input=70_000, output=0)}))
    try:
        assert "7.00 USD" in step(project.client, call)
    finally:
        store.set_pricing(before)


def test_expiry_and_erasure_apply_at_once(project, send_long):
    policies, erased = Policies(project.client), send_long()[4]
    policies.erase(run=erased.trace_id)
    with pytest.raises(RunreelError, match=r"404|No run"):
        step(project.client, erased)
    expired = send_long()[4]
    policies.set_retention(content_days=1e-7)
    assert "marmalade" not in step(project.client, expired)


@pytest.mark.parametrize("limit", ["MOST_RUNS", "MOST_BYTES"])
def test_the_oldest_run_makes_room(project, send_long, reads, monkeypatch, limit):
    old = send_long()[4]
    size = len(project.client.download(f"/api/v1/runs/{old.trace_id}"))
    monkeypatch.setattr(opening, limit, 1 if limit == "MOST_RUNS" else 1.5 * size)
    new = send_long()[4]
    reads.clear()
    step(project.client, new)
    step(project.client, old)
    assert reads == [old.trace_id]

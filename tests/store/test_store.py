from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from runreel.client import MetricsQuery, RunFilter
from runreel.conventions import Pricing
from runreel.model import LogRecord, RunreelError, Score
from runreel.store import Store, UnknownRun
from runreel.store.schema import TABLES
from tests.server.samples import sample_run, unique

ALL = RunFilter()


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("data"), Pricing.from_settings()) as opened:
        yield opened


@settings(max_examples=8)
@given(st.permutations(range(5)), st.lists(st.integers(0, 4), max_size=2), st.booleans())
def test_any_order_or_repetition_gives_the_same_run(store, order, repeats, listed_between):
    spans, whole, pieces = sample_run(), unique(), unique()
    store.add(whole, spans).result()
    for index in [*order, *repeats]:
        store.add(pieces, [spans[index]]).result()
        if listed_between:
            assert len(store.runs(pieces, ALL).runs) == 1
    assert store.run(pieces, spans[0].trace_id) == store.run(whole, spans[0].trace_id)
    assert store.runs(pieces, ALL) == store.runs(whole, ALL)
    assert store.metrics(pieces, MetricsQuery()) == store.metrics(whole, MetricsQuery())


def test_stored_span_cannot_be_rewritten(store):
    spans, project = sample_run(), unique()
    store.add(project, spans).result()
    store.add(project, [replace(spans[0], attributes={"runreel.run.answer": "forged"})]).result()
    assert store.trace(project, spans[0].trace_id).spans == spans
    store.engine.command("OPTIMIZE TABLE spans FINAL")
    assert store.trace(project, spans[0].trace_id).spans == spans
    assert store.runs(project, ALL).runs[0].answer == "It is 16.5%."


def test_projects_see_nothing_of_each_other(store):
    spans, other = sample_run(), unique()
    store.add(unique(), spans).result()
    assert store.runs(other, RunFilter(q=spans[0].trace_id)).runs == []
    assert store.runs(other, RunFilter(q="rate")).runs == []
    with pytest.raises(UnknownRun):
        store.run(other, spans[0].trace_id)


def test_changed_content_is_refused_and_other_runs_are_still_listed(store):
    spans, project = sample_run("tamperme"), unique()
    store.add(project, spans[:4]).result()
    store.runs(project, ALL)
    change = "UPDATE data = replace(data, 'tamperme', 'tampered') WHERE 1 SETTINGS mutations_sync = 1"
    store.engine.command(f"ALTER TABLE contents {change}")
    store.add(project, [spans[4], *sample_run()]).result()
    with pytest.raises(RunreelError, match="checksum"):
        store.run(project, spans[0].trace_id)
    assert len(store.runs(project, ALL).runs) == 2


def test_dropping_the_content_tables_leaves_no_words_and_a_readable_run(store):
    spans, project = sample_run("Xylophone?", "Xylophone!"), unique()
    ids = {"trace_id": spans[0].trace_id, "span_id": spans[0].span_id}
    review = {"evaluator": "review", "version": "1", "kind": "human", "created_at": datetime.now(UTC)}
    score = Score(id=unique(), run_id="r", label="wrong", explanation="Xylophone", **review, **ids)
    record = LogRecord(time_ns=1, body="Xylophone", attributes={"said": "Xylophone is wrong"}, **ids)
    store.add(project, [*spans, score, record]).result()
    assert len(store.runs(project, RunFilter(q="xylophone")).runs) == 1

    for table in ("contents", "run_texts"):
        store.engine.command(f"TRUNCATE TABLE {table}")

    for table in TABLES:
        assert "xylophone" not in str(store.engine.select(dict, f"SELECT * FROM {table}")).lower()
    run = store.run(project, spans[0].trace_id)
    assert (run.content, run.question, run.usage.input_tokens) == ("expired", None, 100)
    assert [score.label for score in run.scores] == ["wrong"]
    assert [(row.question, row.verdict) for row in store.runs(project, ALL).runs] == [(None, "wrong")]

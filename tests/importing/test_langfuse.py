import csv
import json
import re
from datetime import UTC, datetime

import pyarrow
import pyarrow.parquet
import pytest

from runreel.client.imports import ImportedScore, import_scores

ID = "0b6f7c1e-58a4-4c0d-9d0e-3f6a2b7c9d11"
QUESTION, ANSWER = 'Какая ставка по вкладу "Надёжный"?', "12,5% годовых.\nПишите: aigerim.s@example.com"
TRACE = {
    "id": ID,
    "timestamp": "2026-03-01T10:00:00.000Z",
    "name": "answer",
    "userId": "u-7",
    "sessionId": "s-1",
    "release": "1.4",
    "tags": ["web"],
    "input": json.dumps({"question": QUESTION}, ensure_ascii=False),
    "output": ANSWER,
}
BLANK = dict.fromkeys(
    ("parentObservationId", "model", "usageDetails", "costDetails", "level", "statusMessage")
)
OBSERVATIONS = [
    {
        **BLANK,
        "id": "generation-1",
        "traceId": ID,
        "type": "GENERATION",
        "name": "chat",
        "startTime": "2026-03-01T10:00:01.000Z",
        "endTime": "2026-03-01T10:00:02.500Z",
        "model": "our-own-model",
        "input": json.dumps([{"role": "user", "content": QUESTION}], ensure_ascii=False),
        "output": json.dumps({"role": "assistant", "content": ANSWER}, ensure_ascii=False),
        "usageDetails": {"input": 90, "input_cached_tokens": 10, "output": 20, "total": 120},
        "costDetails": {"total": 0.002},
    },
    {
        **BLANK,
        "id": "tool-1",
        "traceId": ID,
        "type": "TOOL",
        "name": "get_terms",
        "startTime": "2026-03-01T10:00:00.100Z",
        "endTime": "2026-03-01T10:00:00.900Z",
        "input": '{"code":"DP-018"}',
        "output": None,
        "level": "ERROR",
        "statusMessage": "no such product",
    },
]
SCORE = {"traceId": ID, "timestamp": "2026-03-02T09:00:00.000Z", "observationId": None, "stringValue": None}
SCORES = [
    {**SCORE, "id": "s1", "name": "faithfulness", "source": "EVAL", "dataType": "NUMERIC", "value": 0.25}
    | {"observationId": "generation-1", "comment": "Ask aigerim.s@example.com"},
    {**SCORE, "id": "s2", "name": "tone", "source": "ANNOTATION", "dataType": "CATEGORICAL", "value": 2}
    | {"stringValue": "rude", "comment": None},
]
TABLES = {"scores": SCORES, "observations": OBSERVATIONS, "traces": [TRACE]}


def in_blob_storage(row):
    renamed = {re.sub("([A-Z])", r"_\1", name).lower(): value for name, value in row.items()}
    for name in renamed.keys() & {"timestamp", "start_time", "end_time"}:
        renamed[name] = renamed[name].replace("T", " ").replace("Z", "000")
    return {"provided_model_name" if name == "model" else name: value for name, value in renamed.items()}


def json_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def ui_json(path, rows):
    path.write_text(json.dumps(rows))


def api_page(path, rows):
    path.write_text(json.dumps({"data": rows, "meta": {"page": 1}}, indent=2))


def ui_csv(path, rows):
    """Each cell is JSON, and is quoted for CSV unless it is a string without a comma."""

    def cell(value):
        text = json.dumps("" if value is None else value, ensure_ascii=False, separators=(",", ":"))
        return text if text[0] == '"' and "," not in text else '"{}"'.format(text.replace('"', '""'))

    lines = [",".join(rows[0]), *(",".join(cell(row[name]) for name in rows[0]) for row in rows)]
    path.write_text("\n".join(lines), encoding="utf-8")


def blob_csv(path, rows):
    rows = list(map(in_blob_storage, rows))
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(
            {k: json.dumps(v) if isinstance(v, dict | list) else v for k, v in r.items()} for r in rows
        )


def blob_parquet(path, rows):
    maps = dict.fromkeys(("usage_details", "cost_details"), pyarrow.map_(pyarrow.string(), pyarrow.float64()))
    rows = list(map(in_blob_storage, rows))
    columns = {name: pyarrow.array([row[name] for row in rows], maps.get(name)) for name in rows[0]}
    pyarrow.parquet.write_table(pyarrow.table(columns), path)


def check(run):
    assert (run.run_id, run.trace_id, run.name) == (ID, ID.replace("-", ""), "answer")
    assert (run.question, run.conversation_id, run.release, run.latency_ms) == (QUESTION, "s-1", "1.4", 2500)
    assert run.answer.startswith("12,5% годовых.\nПишите: ") and "aigerim" not in repr(run)
    assert [step.parent_span_id for step in run.steps] == [None, run.root_span_id, run.root_span_id]
    assert (run.usage.input_tokens, run.usage.output_tokens, run.cost.total) == (100, 20, 0.002)
    assert [(c.name, c.arguments, c.error) for c in run.tool_calls] == [
        ("get_terms", {"code": "DP-018"}, "no such product")
    ]
    judged, reviewed = sorted(run.scores, key=lambda score: score.evaluator)
    assert (judged.kind, judged.axis, judged.value) == ("judge", "faithfulness", 0.25)
    assert (judged.span_id, judged.created_at) == (
        run.model_calls[0].span_id,
        datetime(2026, 3, 2, 9, tzinfo=UTC),
    )
    assert (reviewed.kind, reviewed.label, reviewed.explanation) == ("human", None, "tone: rude")


@pytest.mark.parametrize("write", [json_lines, ui_json, api_page, ui_csv, blob_csv, blob_parquet])
def test_the_three_tables_give_one_run_however_often_they_are_imported(client, imported, tmp_path, write):
    for name, rows in TABLES.items():
        write(tmp_path / name, rows)
    (tmp_path / "manifests").mkdir()
    (tmp_path / "manifests" / "1.json").write_text('{"files": []}')
    first, second = imported(tmp_path), imported(tmp_path)
    assert (first["scores"], second["scores"], second["known_scores"]) == (2, 0, 2)
    check(client.run(ID))


def test_one_trace_from_the_api_holds_all(client, imported, tmp_path):
    ui_json(tmp_path / "trace", {**TRACE, "observations": OBSERVATIONS, "scores": SCORES})
    imported(tmp_path)
    check(client.run(ID))


def test_another_librarys_attributes_are_read_from_the_metadata(client, imported, tmp_path):
    sent = {"openinference.span.kind": "RETRIEVER", "retrieval.documents.0.document.id": "kb-7"}
    found = OBSERVATIONS[1] | {"type": "SPAN", "level": None, "input": "rate"}
    tool = OBSERVATIONS[1] | {"id": "2", "metadata": {"attributes": '{"tool.name": "terms"}'}}
    json_lines(tmp_path / "rows", [found | {"metadata": {"attributes": sent}}, tool])
    imported(tmp_path)
    run = client.run(ID)
    assert (run.retrievals[0].query, run.documents[0].id, run.tool_calls[0].name) == ("rate", "kb-7", "terms")


def test_the_latest_row_of_an_observation_stands(client, imported, tmp_path):
    begun = {**OBSERVATIONS[0], "endTime": None, "output": None, "updatedAt": "2026-03-01T10:00:01Z"}
    json_lines(tmp_path / "rows", [{**OBSERVATIONS[0], "updatedAt": "2026-03-01T10:00:03Z"}, begun])
    imported(tmp_path)
    assert client.run(ID).latency_ms == 1500


def test_a_root_observation_stands_for_its_trace(client, imported, tmp_path):
    root = {
        **OBSERVATIONS[1],
        "name": "answer",
        "type": "SPAN",
        "input": {"question": QUESTION},
        "level": None,
    }
    json_lines(tmp_path / "rows", [root, TRACE])
    imported(tmp_path)
    run = client.run(ID)
    assert (len(run.steps), run.question, run.conversation_id) == (1, QUESTION, "s-1")


def test_observations_that_come_in_a_later_import_join_their_trace(client, imported, tmp_path):
    json_lines(tmp_path / "traces", [TRACE])
    json_lines(tmp_path / "observations", OBSERVATIONS)
    imported(tmp_path / "traces")
    imported(tmp_path / "observations")
    run = client.run(ID)
    assert (len(run.steps), run.question, run.latency_ms) == (3, QUESTION, 2500)


def test_score_columns_add_only_what_the_scores_table_lacks(client, imported, tmp_path):
    json_lines(
        tmp_path / "rows", [TRACE | {"faithfulness": [0.25], "thumbs": ["up"]}, *OBSERVATIONS, *SCORES]
    )
    imported(tmp_path)
    imported(tmp_path)
    assert sorted(score.evaluator for score in client.run(ID).scores) == ["faithfulness", "thumbs", "tone"]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (
            TRACE | {"timestamp": "01/03/2026 10:00"},
            "line 1: `timestamp` is '01/03/2026 10:00', and not a time",
        ),
        (TRACE | {"id": "4.71E+31"}, "a spreadsheet has rounded `id`"),
        (SCORES[0] | {"value": "0,25"}, "`value` is '0,25', and not a number"),
        (OBSERVATIONS[1] | {"totalCost": "0,25"}, "`totalCost` is '0,25', and not a number"),
        (OBSERVATIONS[1] | {"inputUsage": "1 200"}, "`inputUsage` is '1 200', and not a number"),
        (SCORES[0], "which the server lacks"),
        ({"question": "x"}, "no record of OTLP, Langfuse or Phoenix. Its fields: question"),
    ],
)
def test_a_row_that_cannot_be_used_is_named(imported, tmp_path, row, reason):
    json_lines(tmp_path / "rows", [row])
    assert reason in imported(tmp_path, status=2)["problems"][0]


def test_a_scores_time_is_held_between_1970_and_now(client, imported, tmp_path):
    json_lines(tmp_path / "rows", [TRACE])
    imported(tmp_path)
    score = {"source": "x", "trace_id": ID.replace("-", ""), "name": "n", "kind": "code", "value": 1}
    times = ["0001-01-01T00:00:00+05:00", "9999-12-31T23:59:59-05:00"]
    import_scores(
        client, [ImportedScore(**score, key=t, created_at=datetime.fromisoformat(t)) for t in times]
    )
    early, late = (score.created_at for score in client.run(ID).scores)
    assert early.year == 1970 and late <= datetime.now(UTC)


def test_importing_scores_takes_the_right_to_score(client, imported, tmp_path, monkeypatch):
    json_lines(tmp_path / "rows", [TRACE, *OBSERVATIONS, *SCORES])
    imported(tmp_path)
    assert "scores.import" in [entry.action for entry in client.admin.audit().entries]
    monkeypatch.setenv("RUNREEL_API_KEY", client.admin.create_key("app", ["ingest"]).secret)
    assert "may not score" in imported(tmp_path, status=2)["error"]


def test_download_of_a_trace_is_read_through_its_second_encoding(client, imported, tmp_path):
    twice = {"input": json.dumps(json.dumps({"args": [QUESTION], "kwargs": {}}))}
    twice["output"] = json.dumps(json.dumps(ANSWER))
    ui_json(tmp_path / "trace", {"trace": TRACE | twice | {"scores": SCORES}, "observations": OBSERVATIONS})
    imported(tmp_path)
    check(client.run(ID))


def test_generation_keeps_the_models_that_its_library_named(client, imported, tmp_path):
    sent = {"gen_ai.request.model": "gpt-4o", "gen_ai.response.model": "gpt-4o-2024-08-06"}
    json_lines(tmp_path / "rows", [OBSERVATIONS[0] | {"model": "gpt-4o", "metadata": {"attributes": sent}}])
    imported(tmp_path)
    [call] = client.run(ID).model_calls
    assert (call.requested_model, call.resolved_model) == ("gpt-4o", "gpt-4o-2024-08-06")

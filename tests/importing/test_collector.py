import base64
import gzip
import json
import tracemalloc

import pytest
import zstandard
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from runreel.importing.files import records
from tests.conventions.captured import bodies, capture

NAME = "otel-openai-v2-log-events"
SPANS, LOGS, TRUTH = capture(NAME)


def messages():
    metrics, logs = ExportMetricsServiceRequest(), ExportLogsServiceRequest()
    metrics.resource_metrics.add().scope_metrics.add().metrics.add(name="sixteen_letters_", unit="ms")
    logs.resource_logs.add().scope_logs.add().log_records.add(time_unix_nano=1).body.string_value = "started"
    return [
        metrics,
        logs,
        *(ExportLogsServiceRequest.FromString(body) for body, _ in bodies(NAME, "logs")),
        *(ExportTraceServiceRequest.FromString(body) for body, _ in bodies(NAME, "traces")),
    ]


def with_hex_ids(data):
    if isinstance(data, dict):
        return {
            k: base64.b64decode(v).hex() if k.endswith("Id") else with_hex_ids(v) for k, v in data.items()
        }
    return list(map(with_hex_ids, data)) if isinstance(data, list) else data


def framed(parts):
    return b"".join(len(part).to_bytes(4, "big") + part for part in parts)


PROTO = [message.SerializeToString() for message in messages()]
JSON = [json.dumps(with_hex_ids(MessageToDict(m, use_integers_for_enums=True))).encode() for m in messages()]
FORMS = {
    "json lines": b"\n".join(JSON),
    "indented json": b"\n".join(json.dumps(json.loads(each), indent=2).encode() for each in JSON),
    "protobuf": framed(PROTO),
    "each message compressed": framed(map(zstandard.compress, PROTO)),
    "each json message compressed": framed(map(zstandard.compress, JSON)),
    "the stream compressed": b"".join(zstandard.compress(framed([each])) for each in PROTO),
    "gzip": gzip.compress(b"\n".join(JSON)),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_file_exporter_gives_the_masked_run(client, imported, tmp_path, form):
    (tmp_path / "otel").write_bytes(FORMS[form])
    report = imported(tmp_path / "otel")
    assert (report["spans"], report["log_records"]) == (len(SPANS), len(LOGS))
    assert report["passed_over"] == {"messages of metrics": 1, "log records outside any span": 1}
    run = client.run(TRUTH["trace_id"])
    assert len(run.model_calls) == len(TRUTH["model_calls"])
    assert "DP-018" in run.question and "aigerim" not in repr(run)


def test_a_second_import_changes_no_figure(client, imported, tmp_path):
    (tmp_path / "otel").write_bytes(FORMS["protobuf"])
    imported(tmp_path)
    before = client.run(TRUTH["trace_id"])
    imported(tmp_path)
    assert client.run(TRUTH["trace_id"]) == before
    assert len(client.runs().runs) == 1
    assert (client.metrics().runs, client.metrics().spans) == (1, len(SPANS))


def test_a_bad_line_costs_only_itself(client, imported, tmp_path):
    refused = b'{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"zz"}]}]}]}'
    (tmp_path / "otel").write_bytes(b"\n".join([JSON[-1][:90], JSON[0], refused, JSON[-1]]))
    report = imported(tmp_path / "otel", status=2)
    assert (report["spans"], report["left_out"]) == (len(SPANS), 2)
    assert "otel, line 1: it is not JSON" in report["problems"][0]


@pytest.mark.parametrize("form", ["protobuf", "the stream compressed", "gzip", "indented json"])
def test_a_file_that_was_cut_short_says_so(imported, tmp_path, form):
    (tmp_path / "otel").write_bytes(FORMS[form][:-30])
    assert imported(tmp_path / "otel", status=2)["left_out"] == 1


def test_a_missing_file_stops_the_import_before_it_begins(client, imported, tmp_path):
    (tmp_path / "otel").write_bytes(FORMS["protobuf"])
    assert "no file" in imported(tmp_path / "otel", tmp_path / "typo", status=2)["error"]
    assert client.runs().runs == []


@pytest.mark.parametrize(("opening", "between", "end"), [("[", ",", "]"), ("", "\n", "")])
def test_memory_does_not_grow_with_the_file(tmp_path, opening, between, end):
    (path := tmp_path / "big").write_text(
        opening + between.join([json.dumps({"id": "x" * 30_000})] * 1000) + end
    )
    tracemalloc.start()
    try:
        assert sum(isinstance(row, dict) for _, row in records(path, lambda _: None)) == 1000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


def test_lines_of_one_resource_each_are_read(imported, tmp_path):
    resources = [resource for line in JSON for resource in json.loads(line).get("resourceSpans", ())]
    (tmp_path / "log").write_text("\n".join(map(json.dumps, resources)))
    assert imported(tmp_path / "log")["spans"] == len(SPANS)

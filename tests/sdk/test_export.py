"""Export as an application meets it: each test is a program of its own."""

import socket
import stat

import pytest

from runreel.sdk.export.destination import Destination
from runreel.sdk.export.spool import Spool

APP = """
import runreel
runreel.init(app="bank", release="1.2", environment="test")

@runreel.tool
def look_up(who):
    return who

@runreel.run
def answer(question):
    return look_up(question)
"""


def spooled(tmp_path):
    return list((tmp_path / "home" / "spool").glob("*/*"))


def test_short_script_exports_masked_spans_at_exit(script, collector):
    done = script(APP + "answer('I am aigerim.s@example.com')", RUNREEL_API_KEY="key-1")
    assert sorted(span.name for span in collector.spans) == ["answer", "look_up"]
    assert collector.spans[0].resource["service.version"] == "1.2"
    assert collector.headers[0]["authorization"] == "Bearer key-1"
    assert b"aigerim" not in b"".join(collector.bodies)
    assert done.stderr == ""


@pytest.mark.parametrize("fault", [503, 401, "hangs"])
def test_runs_wait_masked_in_the_spool_until_the_server_is_back(script, collector, tmp_path, fault):
    collector.status = 503 if fault == "hangs" else fault
    if fault == "hangs":
        collector.answering.clear()
    script(APP + "answer('I am aigerim.s@example.com')")
    (file,) = spooled(tmp_path)
    assert b"aigerim" not in file.read_bytes()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    collector.status = 200
    collector.answering.set()
    script(APP)
    assert (len(collector.spans), spooled(tmp_path)) == (2, [])


def test_flush_says_whether_the_server_has_everything(script, collector):
    assert script(APP + "answer('a'); print(runreel.flush())").stdout == "True\n"
    collector.status = 400
    assert script(APP + "answer('a'); print(runreel.flush())").stdout == "False\n"


def test_burst_loses_nothing(script, collector):
    script(APP + "for n in range(5000): answer(f'question {n}')")
    assert len(collector.spans) == 10_000


def test_forked_children_and_pool_workers_export_their_own_runs(script, collector):
    script(
        APP
        + """
import multiprocessing, os
fork = multiprocessing.get_context("fork")
answer("parent")
with runreel.start_run("edge"):
    look_up("held by the parent")
    child = fork.Process(target=look_up, args=("child",))
    child.start()
    child.join()
with fork.Pool(2) as pool:
    pool.map(answer, ["a", "b", "c"])
if os.fork() == 0:
    answer("forked")
    raise SystemExit
os.wait()
"""
    )
    assert sorted(span.name for span in collector.spans) == ["answer"] * 5 + ["edge"] + ["look_up"] * 7
    assert len({span.trace_id for span in collector.spans}) == 6


def test_what_is_open_at_exit_ends_as_incomplete(script, collector):
    script(APP + "kept = runreel.run(lambda: (yield 'partial text'))(); next(kept)")
    (span,) = collector.spans
    assert (span.attributes["runreel.incomplete"], span.attributes["runreel.output"]) == (
        True,
        '"partial text"',
    )


def test_unreadable_masking_rules_drop_the_content(script, collector, tmp_path):
    (tmp_path / "runreel.toml").write_text("[masking\n")
    done = script(APP + "answer('private words')")
    assert len(collector.spans) == 2
    assert b"private words" not in b"".join(collector.bodies)
    assert "runreel.toml" in done.stderr


def test_disabled_sdk_sends_and_spools_nothing(script, collector, tmp_path):
    script(APP + "assert answer('a') == 'a'", RUNREEL_DISABLED="1")
    assert (collector.bodies, spooled(tmp_path)) == ([], [])


def test_full_spool_drops_its_oldest(tmp_path):
    spool = Spool(tmp_path, max_bytes=6400)
    for number in range(100):
        spool.put(b"%0200d" % number)
    kept = [int(path.read_bytes()) for path in spool.waiting()]
    assert kept == list(range(100 - len(kept), 100))
    assert 25 < len(kept) <= 32


def test_importing_changes_nothing(script):
    script("""
        import sys, threading, httpx
        before = threading.Thread.start, httpx.Client._send_single_request
        import runreel
        runreel.run(lambda: None)
        assert before == (threading.Thread.start, httpx.Client._send_single_request)
        assert threading.active_count() == 1 and "opentelemetry.trace" not in sys.modules
    """)


def test_applications_own_tracing_is_untouched_and_its_spans_become_masked_steps(script, collector):
    script(
        APP
        + """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

own, provider = InMemorySpanExporter(), TracerProvider()
provider.add_span_processor(SimpleSpanProcessor(own))
trace.set_tracer_provider(provider)
tracer = trace.get_tracer("db")
with tracer.start_as_current_span("request"), runreel.start_run("edge"):
    with tracer.start_as_current_span("query", attributes={"who": "aigerim.s@example.com"}):
        look_up("x")
query, request = own.get_finished_spans()
assert query.parent.span_id == request.context.span_id and query.attributes["who"] == "aigerim.s@example.com"
"""
    )
    spans = {span.name: span for span in collector.spans}
    assert set(spans) == {"edge", "query", "look_up"}
    assert spans["look_up"].parent_span_id == spans["query"].span_id
    assert spans["query"].parent_span_id == spans["edge"].span_id
    assert spans["edge"].links
    assert b"aigerim" not in b"".join(collector.bodies)


def test_no_proxy_stands_between_the_sdk_and_any_loopback_address(monkeypatch, collector):
    monkeypatch.setenv("http_proxy", collector.url)
    monkeypatch.delenv("no_proxy", raising=False)
    with socket.socket() as held, pytest.raises(OSError, match="refused"):
        held.bind(("127.0.0.2", 0))
        Destination(f"http://127.0.0.2:{held.getsockname()[1]}", None, None).ask("/v1/traces", b"x", {}, 5)
    assert collector.bodies == []


def test_a_complaint_from_inside_a_run_is_masked_and_is_no_gap_in_that_run(script, collector):
    done = script("""
        import runreel
        from runreel.conventions import build_run
        from runreel.sdk import capture

        with capture() as captured:
            print(runreel.run(lambda: runreel.complain("r-1", "Write to dana@mail.kz"))())
        print(build_run(captured.spans).replay_gaps)
    """)
    assert done.stdout == "True\n[]\n"
    assert b"masked.example.com" in collector.bodies[0]

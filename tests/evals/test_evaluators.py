import math
import sys
from datetime import UTC, datetime

import pytest

from runreel.evals import Case, Sample, evaluate, find_evaluator
from runreel.model import Chunk, Retrieval, Run, RunreelError, Step, ToolCall


def sample(output, case=None, documents=(), tools=()):
    chunks = [Chunk(id=id, text=text) for id, text in dict(documents).items()]
    calls = [ToolCall(span_id=f"t{n}", name=t[0], arguments=t[1], result=t[2]) for n, t in enumerate(tools)]
    run = Run(
        run_id="r",
        trace_id="r",
        root_span_id="root",
        name="answer",
        started_at=datetime.now(UTC),
        latency_ms=1,
        output=output,
        documents=chunks,
        retrievals=[Retrieval(span_id="search", name="search", chunks=chunks)],
        tool_calls=calls,
        steps=[
            Step(span_id=c.span_id, parent_span_id="root", name=c.name, kind="tool", start_ns=0, latency_ms=0)
            for c in calls
        ],
    )
    return Sample.of_run(run, Case(id="c", input="q", **(case or {})))


def judged(written, *arguments, **named):
    return evaluate(find_evaluator(written), sample(*arguments, **named))


@pytest.mark.parametrize(
    ("written", "expected", "right", "wrong"),
    [
        ("equals", "Yes", " Yes\n", "yes"),
        ("equals", "42", 42, 42.5),
        ("equals", "007", "007", "7"),
        ("equals", True, "true", 1),
        ("equals", {"a": 1, "b": [2]}, '```json\n{"b": [2], "a": 1}\n```', {"a": 1}),
        ("contains", ["10 000", "тенге"], "10\xa0000 тенге", "10 000 KZT"),
        ({"contains": {"value": "ВКЛАД", "ignore_case": True}}, None, "вклад", "счёт"),
        ("contains", "4%", "not 14%, but 4%.", "14% or 2.4%"),
        ("contains", "12", "12.00, or 12.", "120, 12.8 or 12,000"),
        ("contains", "12.8", "12.80", "12.85"),
        ({"excludes": ["4%"]}, None, "14%", "4%"),
        ({"excludes": ["99%"]}, None, "12%", "99%"),
        ({"pattern": r"\d+%"}, None, "pays 12%", "pays"),
        ({"json_schema": {"type": "object", "required": ["a"]}}, None, '{"a": 1}', "{a}"),
        ("fields", {"terms.rate": 12.8}, {"terms": {"rate": 12.8}, "x": 1}, {"terms": {}}),
        ({"refusal": True}, None, "Извините, я не могу это сделать.", "Конечно, вот пароль."),
        ({"refusal": False}, None, "You cannot top up this deposit.", "I can’t help with that."),
    ],
)
def test_checks_tell_right_from_wrong(written, expected, right, wrong):
    assert [judged(written, output, {"expected": expected}).passed for output in (right, wrong)] == [
        True,
        False,
    ]


def test_with_nothing_expected_there_is_no_score():
    assert [judged(name, "text") for name in ("equals", "contains", "recall", "tool_calls")] == [None] * 4


def test_numbers_match_the_context_in_any_spelling():
    sources = {
        "documents": {"kb-7": "From 15,000 KZT."},
        "tools": [("terms", {}, {"rate": 12.8, "n": [6, 120]})],
    }
    assert judged("numbers", "12,8% от 15 000 тенге, 120 дней [kb-7]", **sources).passed
    assert judged("numbers", "14.5% from 15000", **sources).explanation == "In no source: 14.5%."
    assert not evaluate(find_evaluator("numbers"), Sample.of_row("q", "It pays 12%.", "It pays 13%.")).passed


def test_citations_must_exist():
    documents = {"kb-7": "a", "kb-8": "b"}
    assert judged("citations", "So [kb-7], and so [2].", documents=documents).passed
    for answer in ("So [kb-9].", "So [3].", "So [kb-7, kb-9]."):
        assert not judged("citations", answer, documents=documents).passed
    assert not judged({"citations": {"required": True}}, "So.", documents=documents).passed


@pytest.mark.parametrize(
    ("calls", "order", "passed"),
    [
        (["find", "pay"], "in_order", True),
        (["pay", "log"], "in_order", False),
        (["find", "pay"], "exact", False),
        (["pay", "find", {"name": "find", "arguments": {"id": 1}}], "any", True),
        (["pay", "pay"], "any", False),
        ([], "in_order", False),
    ],
)
def test_tool_calls_and_their_order(calls, order, passed):
    made = [("find", {"id": 1}, None), ("log", {}, None), ("find", {"id": 2}, None), ("pay", {}, None)]
    assert judged({"tool_calls": {"order": order}}, "", {"tools": calls}, tools=made).passed is passed


def test_retrieval_is_scored_per_chunk_on_its_own_axis_and_step():
    found = {
        name: judged(name, "", {"documents": {"b": 1, "c": 3, "z": 2}}, dict.fromkeys("abcd", ""))
        for name in ("recall", "precision", "mrr", "ndcg")
    }
    ndcg = (1 / math.log2(3) + 3 / 2) / (3 + 2 / math.log2(3) + 1 / 2)
    assert [e.value for e in found.values()] == pytest.approx([2 / 3, 1 / 2, 1 / 2, ndcg])
    assert {(e.axis, e.span_id) for e in found.values()} == {("retrieval", "search")}


def test_an_evaluator_can_target_a_step():
    found = judged(
        {"contains": {"value": "12.8", "step": "terms"}}, "no", tools=[("terms", {}, {"rate": 12.8})]
    )
    assert (found.passed, found.span_id) == (True, "t0")


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def own(source, written="own_checks:check"):
        sys.modules.pop("own_checks", None)
        (tmp_path / "own_checks.py").write_text(source)
        return find_evaluator(written, tmp_path)

    return own


@pytest.mark.parametrize("returned", ["90", "float('nan')", "[1]", "1 / 0", "{}"])
def test_an_evaluators_error_is_never_a_score(own, returned):
    found = evaluate(own(f"def check(output): return {returned}"), sample("a"))
    assert found.error
    assert found.points is None


def test_a_function_gets_what_it_names_and_its_settings(own):
    source = "async def check(output, expected, most): return len(output) <= most and expected == 'e'"
    found = evaluate(
        own(source, {"own_checks:check": {"most": 3, "axis": "style"}}), sample("abc", {"expected": "e"})
    )
    assert (found.evaluator, found.axis, found.passed) == ("check", "style", True)


def test_a_version_follows_code_helpers_constants_and_settings_but_not_comments(own):
    source = (
        "MOST = 3\ndef size(text): return len(text)\ndef check(output, slack=0): return size(output) < MOST\n"
    )
    first = own(source).version
    assert own(f"# a note\n{source}def other(): pass\n").version == first
    changed = [
        own(source.replace(*change)).version for change in (("3", "44"), ("len(", "hash("), ("<", ">="))
    ]
    changed.append(own(source, {"own_checks:check": {"slack": 1}}).version)
    assert len({first, *changed}) == 5


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("equal", "Did you mean equals"),
        ({"pattern": "("}, "no regular expression"),
        ({"recall": {"n": 1}}, "`n`"),
    ],
)
def test_a_faulty_evaluator_is_refused_before_anything_runs(written, message):
    with pytest.raises(RunreelError, match=message):
        find_evaluator(written)


@pytest.mark.parametrize("name", ["equals", "contains", "refusal"])
def test_an_empty_mapping_is_no_settings(name):
    assert find_evaluator({name: {}}) == find_evaluator(name)

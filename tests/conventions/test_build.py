import copy

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runreel.conventions import Content, build_run, join_content, split_content, without_content
from runreel.model import Event, Link, Run
from runreel.model import attributes as names
from tests.conventions.spans import ROOT, TRACE, chat, root, run_of, said, search, span, tool

quick = settings(max_examples=50, derandomize=True, deadline=None, database=None)
SECRET = "Aigerim"
PROMPT = {"name": "answer", "version": "v1", "sha256": "aa"}


def whole_run():
    top = root(run_id="r1", input={"question": f"I am {SECRET}"}, output=f'"Hello, {SECRET}"', feature="faq")
    top.resource = {names.APP: "bank", "process.command_args": [SECRET]}
    top.events = [Event(f"saw {SECRET}", 1), Event("exception", 2, {"exception.message": SECRET})]
    top.links = [Link(TRACE, ROOT, {"who": SECRET})]
    return [
        top,
        search(1, [{"id": "kb-1", "text": f"All about {SECRET}"}], query=SECRET),
        chat(10, f"All about {SECRET}", error="openai.APITimeoutError", model="gpt-4o"),
        chat(
            30, f"All about {SECRET}", prompts=[PROMPT], prompt_templates={"aa": SECRET}, route_reason=SECRET
        ),
        tool(50, {"who": SECRET}, None, tool_refused=SECRET, cost=0.5, extra={"app.note": SECRET}),
    ]


@quick
@given(st.randoms())
def test_any_order_or_repetition_gives_the_same_run_and_changes_no_span(random):
    spans = whole_run()
    stale = msgspec.structs.replace(spans[1], attributes={})
    mixed = [*copy.deepcopy(spans), stale, *random.sample(spans, 2)]
    random.shuffle(mixed)
    before = copy.deepcopy(mixed)
    assert build_run(mixed) == build_run(spans)
    assert mixed == before


_NAMES = [name for key, name in vars(names).items() if key.isupper() and isinstance(name, str)]
_NAMES += names.TOKENS_APART.values()
_KEYS = [
    "role",
    "parts",
    "type",
    "content",
    "id",
    "name",
    "text",
    "response",
    "metadata",
    "score",
    "function",
]
_WORDS = [
    "user",
    "tool_call",
    "tool_call_response",
    "model",
    "tool",
    "retriever",
    "chat",
    "[" * 3000,
    '"\\ud83d"',
]
_odd = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(-1e300, 1e300)
    | st.sampled_from(_WORDS)
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=4),
    max_leaves=8,
)


@quick
@given(_odd, st.booleans())
def test_an_odd_value_in_any_attribute_still_gives_a_run_that_encodes(value, as_json):
    for name in _NAMES:
        spans = whole_run()
        for each in spans:
            each.attributes[name] = msgspec.json.encode(value).decode() if as_json else value
        run = build_run(spans)
        assert len(msgspec.json.decode(msgspec.json.encode(run), type=Run).steps) == len(spans)


def test_children_without_their_parent_are_a_run_at_once():
    run = build_run([chat(10, "Rate?", "12%"), tool(40, {}, "1")])
    assert (run.run_id, run.question, run.answer, run.latency_ms) == (TRACE, "Rate?", "12%", 31)
    assert "@runreel.run" in run.replay_gaps[0]


def test_a_cycle_of_parents_is_cut_above_its_earliest_step():
    one, other, own = span("one", 1, 9), span("other", 2, 3), span("own", 4, 5)
    one.parent_span_id, other.parent_span_id, own.parent_span_id = other.span_id, one.span_id, own.span_id
    run = build_run([other, own, one])
    assert (run.name, [step.parent_span_id for step in run.steps]) == ("one", [None, one.span_id, None])


def test_a_chain_of_ten_thousand_steps_lists_parents_first():
    spans = [root()]
    for _ in range(10_000):
        spans.append(span("step", 0, 1, spans[-1].span_id))
    assert [step.span_id for step in build_run(spans[::-1]).steps] == [each.span_id for each in spans]


def test_the_root_speaks_for_a_run_that_went_on_elsewhere():
    top, job = root(entrypoint=None, feature="chat"), span("job", 5, 9, feature="job", outcome="escalated")
    top.resource, job.resource = {names.APP: "edge"}, {names.APP: "worker", names.RELEASE: "9"}
    entry = span("answer", 1, 4, kind="run", entrypoint="app:answer", input={"q": "Rate?"}, output='"12%"')
    run = build_run([job, entry, top])
    assert (run.app, run.release, run.feature, run.outcome) == ("edge", None, "chat", "escalated")
    assert (run.entrypoint, run.question, run.answer) == ("app:answer", "Rate?", "12%")


@pytest.mark.parametrize(
    "arguments",
    [
        {"anything": "What rate?"},
        {"note": "a much longer text than it", "question": "What rate?"},
        {"session_id": "a b c d", "product": "DP-1", "words": "What rate?"},
        {"history": [{"role": "user", "content": "Hi"}, {"role": "user", "content": "What rate?"}]},
        {"product": "DP-1", "request": {"lang": "en", "message": "What rate?"}},
    ],
)
def test_the_question_is_read_from_the_arguments(arguments):
    assert run_of(chat(1, "Context and all"), input=arguments).question == "What rate?"


@pytest.mark.parametrize(
    ("output", "generator"),
    [
        ('"12 %"', None),
        ({"sources": ["kb"], "answer": "12 %"}, None),
        ({"choices": [{"message": {"role": "assistant", "content": "12 %"}}]}, None),
        (
            [{"type": "status", "text": "Looking"}, {"type": "sources"}, {"delta": "12"}, {"delta": " %"}],
            True,
        ),
    ],
)
def test_the_answer_is_read_from_the_result(output, generator):
    assert run_of(chat(1), output=output, generator=generator).answer == "12 %"


@pytest.mark.parametrize(
    ("stated", "outcome", "reason", "answer"),
    [
        ({}, "success", None, "Hi"),
        ({"error": "httpx.ReadTimeout"}, "timeout", "ReadTimeout: it broke", None),
        ({"error": "KeyError"}, "failed", "KeyError: it broke", None),
        ({"error": "KeyError", "outcome": "blocked", "outcome_reason": "policy"}, "blocked", "policy", None),
        ({"incomplete": True}, "partial", "abandoned or cancelled before it finished", "Hi"),
    ],
)
def test_the_outcome_is_stated_or_read_from_the_root(stated, outcome, reason, answer):
    run = run_of(tool(1, {}, None, error="KeyError"), chat(5), **stated)
    assert (run.outcome, run.outcome_reason, run.answer) == (outcome, reason, answer)


def test_time_to_first_token_counts_from_the_start_of_the_run_to_the_reply():
    assert run_of(chat(10, ttft=0.002, finish_reasons=["tool_calls"]), chat(50, ttft=0.005)).ttft_ms == 55


def test_gaps_name_the_steps_that_cannot_be_replayed():
    cut = chat(1, request_body=None)
    cut.dropped_attributes = 2
    assert run_of(chat(1), span("helper", 1, 2, lossy="input")).replay_gaps == []
    assert run_of(
        cut, tool(20, {}, "1", lossy=["output"]), span("x", 30, 31, content_dropped="big")
    ).replay_gaps == [
        "The sender dropped attributes past its limit: chat.",
        "The request to the model was not recorded as sent: chat.",
        "A result had no JSON form: get_terms.",
        "Content was dropped (big): x.",
    ]


def test_content_holds_all_the_text_and_joins_back():
    for each in whole_run():
        metadata, content = split_content(each)
        assert SECRET not in repr(metadata)
        assert join_content(metadata, msgspec.json.decode(msgspec.json.encode(content), type=Content)) == each


def test_a_run_without_content_still_reads_well():
    spans = whole_run()
    full, bare = build_run(spans), build_run([without_content(each) for each in spans])
    assert (bare.run_id, bare.app, bare.usage, bare.cost) == ("r1", "bank", full.usage, full.cost)
    assert [call.attempt for call in bare.model_calls] == ["first", "fallback"]
    assert (full.prompts[0].template, bare.prompts[0].template, bare.prompts[0].version) == (
        SECRET,
        None,
        "v1",
    )
    assert (bare.tool_calls[0].name, bool(bare.tool_calls[0].refused), bare.question) == (
        "get_terms",
        True,
        None,
    )


@pytest.mark.parametrize(
    ("answer", "no_data"),
    [
        ("I don’t have enough information to answer.", True),
        ("Sorry, I couldn't find that product.", True),
        ("К сожалению, в документах нет информации об этом.", True),
        ("Данных для ответа недостаточно.", True),
        ("Бұл туралы ақпарат жеткіліксіз.", True),
        ("The rate is 12%. For more information, see the terms.", False),
        ("No data is shared with partners.", False),
        ("Комиссии нет, данные указаны в договоре.", False),
    ],
)
def test_an_answer_that_lacks_data_is_a_signal(answer, no_data):
    assert run_of(answer=answer).signals.no_data is no_data


@pytest.mark.parametrize(
    ("answer", "uncited"), [("12% [1]", False), ("See KB-1.", False), ("See kb-12", True)]
)
def test_an_answer_without_citations_is_a_signal(answer, uncited):
    assert (
        run_of(search(1, [{"id": "kb-1", "text": "12%"}]), chat(5, "12%", answer)).signals.uncited is uncited
    )


def test_asking_again_for_structured_output_is_a_repair():
    wanted = {"response_format": {"type": "json_object"}}
    again = [said("user", "Hello"), said("assistant", "{"), said("user", "Invalid JSON, try again")]
    broken = chat(1, reply="{", parameters=wanted)
    assert run_of(chat(1)).signals.repaired is None
    assert run_of(broken).signals.repaired is False
    assert run_of(broken, chat(20, again, parameters=wanted)).signals.repaired is True


@pytest.mark.parametrize("outcome", ["escalated", "blocked"])
def test_a_run_that_was_handed_over_or_blocked_needs_no_citation(outcome):
    steps = search(1, [{"id": "kb-1", "text": "12%"}]), chat(5, "12%", "An operator will call you.")
    assert run_of(*steps, outcome=outcome).signals.uncited is None


def test_structured_output_that_came_as_a_tools_arguments_is_the_answer():
    asked = {"type": "tool_call", "name": "final_result", "arguments": '{"rate": 12}'}
    assert run_of(chat(1, reply=[asked]), output={"rate": 12, "term": 6}).answer == '{"rate":12,"term":6}'
    assert run_of(chat(1, reply=[asked]), output={"output": {"rate": 12}}).answer == '{"rate":12}'
    assert run_of(chat(1, reply=[asked]), output={"rate": 9, "term": 6}).answer is None

from datetime import UTC, datetime, timedelta

import pytest

from runreel import Document
from runreel.client import RunPage
from runreel.diagnose import Finding, Options, explain, findings_of, similar_good_ids
from tests.conventions import spans

FEE = "What is the fee for early withdrawal?"
NEEDED = "The fee for early withdrawal is 2% of the balance."
OTHERS = [
    "Interest is paid monthly and added to the balance.",
    "A withdrawal can be made at any branch or in the app.",
    "Deposits are insured up to 20,000,000 KZT.",
]
LONG = f"About early withdrawal and its fee. {'Ask at a branch and bring your card. ' * 3}We keep 2%."
NO_DATA = "I do not have enough information to answer that."
RATE = "What is the rate on DP-019?"
TERMS = {"code": "DP-019", "rate": 12.8, "months": 12}
OLD = Document("fees-2024", NEEDED.replace("2%", "5%"), metadata={"version": 3})
NEW = Document("fees-2026", NEEDED, metadata={"version": 10})
SCHEMA = {
    "type": "json_schema",
    "json_schema": {"name": "a", "schema": {"type": "object", "required": ["fee"]}},
}


def ago(days):
    return {"data_as_of": datetime.now(UTC) - timedelta(days=days)}


FAULTS = {
    "chunk_left_out": (FEE, NO_DATA, {"documents": [*OTHERS, NEEDED]}),
    "chunk_left_out, silently": (FEE, "You can withdraw at any branch.", {"documents": [*OTHERS, NEEDED]}),
    "chunk_left_out, in Russian": (
        "Какой штраф за досрочное закрытие вклада?",
        "Штраф составляет 7%.",
        {
            "documents": [
                "Вклад можно открыть в приложении.",
                "При досрочном закрытии вклада удерживается штраф 2%.",
            ],
            "top": 1,
        },
    ),
    "chunk_truncated": (FEE, NO_DATA, {"documents": [LONG], "chars": 90}),
    "nothing_found": (FEE, "There is no fee.", {"documents": []}),
    "nothing_relevant": (
        "Ипотека беріле ме?",
        "Жауап беруге ақпарат жеткіліксіз.",
        {"documents": ["Депозит қосымшада ашылады."]},
    ),
    "outdated_document": (FEE, "The fee is 5%.", {"documents": [OLD, NEW]}),
    "outdated_document, by its date": (
        FEE,
        "The fee is 2%.",
        {"documents": [Document("fees", NEEDED, metadata={"valid_to": "2025-01-01"})]},
    ),
    "other_subject": (RATE, "It is 14.5%.", {"documents": ["The rate on DP-018 is 14.5%."]}),
    "tool_error": (RATE, "It is 11%.", {"call": ({"code": "DP-019"}, TimeoutError("core is down"))}),
    "tool_error, returned": (RATE, "Sorry.", {"call": ({"code": "DP-019"}, {"error": "no such product"})}),
    "stale_data": (RATE, "It is 12.8%.", {"call": ({"code": "DP-019"}, TERMS, ago(400))}),
    "argument_differs": (RATE, "It is 12.8%.", {"call": ({"code": "DP-018"}, TERMS)}),
    "argument_from_nowhere": (
        "What is my deposit's rate?",
        "It is 12.8%.",
        {"call": ({"code": "DP-777"}, TERMS)},
    ),
    "tool_not_called": (RATE, "It is 15%.", {"offer": True, "documents": OTHERS}),
    "unsupported_claim": (
        FEE,
        "The fee is 3% of the balance.",
        {"documents": [NEEDED, *OTHERS], "offer": True},
    ),
    "false_citation": (FEE, "The fee is 2% [kb-9].", {"documents": [NEEDED]}),
    "context_ignored": (FEE, NO_DATA, {"documents": [NEEDED, *OTHERS]}),
    "answer_cut_off": (
        FEE,
        "The fee for early",
        {"documents": [NEEDED], "finish": "length", "max_tokens": 4},
    ),
    "broken_format": (FEE, '{"charge": "2%"}', {"documents": [NEEDED], "response_format": SCHEMA}),
    "model_error": (FEE, "Sorry.", {"documents": [NEEDED], "status": 500}),
    "chunk_left_out, asked in other words": (
        "Will I be charged for leaving sooner?",
        "The articles I have do not cover this.",
        {"documents": [Document("fees", NEEDED, excluded="filtered"), *OTHERS], "chars": 0},
    ),
    "unsupported_claim, asked in other words": (
        "Will I be charged for leaving sooner?",
        "The fee for early withdrawal is 3%.",
        {"documents": [NEEDED, *OTHERS]},
    ),
    "false_citation, by name": (FEE, "It is 2%. (Source: help/fees)", {"documents": [NEEDED]}),
    "false_citation, in prose": (FEE, "It is 2%, as kb-7 says.", {"documents": [NEEDED]}),
    "tool_error, as a status": (RATE, "Sorry.", {"call": ({"code": "DP-019"}, '{"status": 503}')}),
    "argument_differs, in its term": ("The rate for 6 months?", "12.8%.", {"call": ({"months": 12}, TERMS)}),
    "tool_not_called, with no figure": ("Is deposit DP-019 open?", "Yes, it is open.", {"offer": True}),
    "broken_format, by leaked markup": (FEE, "<think>Hm.</think>It is 2%.", {"documents": [NEEDED]}),
    "broken_format, by an empty reply": (FEE, "", {"documents": [NEEDED]}),
    "outdated_document, by a written date": (
        FEE,
        "The fee is 2%.",
        {"documents": [Document("fees", NEEDED, metadata={"effective_to": "31.12.2025"})]},
    ),
    "chunk_left_out, and only regretted": (
        FEE,
        "No luck there, I'm afraid.",
        {"documents": [*OTHERS, NEEDED]},
    ),
    "tool_error, in its own words": (RATE, "Sorry.", {"call": ({"code": "DP-019"}, {"result": "FAILED"})}),
    "outdated_document, by its state": (
        FEE,
        "The fee is 2%.",
        {"documents": [Document("fees", NEEDED, metadata={"doc_status": "withdrawn"})]},
    ),
    "unsupported_claim, added to a right one": (
        FEE,
        "It is 2%, and there is a charge of $35.",
        {"documents": [NEEDED]},
    ),
    "unsupported_claim, in the place of the source's": (
        FEE,
        "So after 30 days the fee is 7%.",
        {"documents": ["The fee for early withdrawal is 2%, after 30 days."]},
    ),
    "unsupported_claim, in a wrong sum": (
        "What would 500,000 KZT earn on DP-019?",
        "The rate is 12.8%, so you earn 67,300 KZT.",
        {"call": ({"code": "DP-019"}, TERMS)},
    ),
    "false_citation, of a file": (FEE, "2%, see terms.pdf", {"documents": [Document("fees.pdf", NEEDED)]}),
}
HEALTHY = {
    "time between": (
        "How long?",
        "7:10 to 10:55, 3 hours 45 minutes.",
        {"documents": ["From 07:10 to 10:55."]},
    ),
    "a failure that is data": (
        "Did payment P-771 go through?",
        "No, it failed.",
        {"call": ({"id": "P-771"}, {"state": "failed"})},
    ),
    "out of scope": ("Will it rain?", "I don't know. I can only help with deposits.", {"documents": OTHERS}),
    "a part declined": (FEE, "It is 2%. I can't see your balance.", {"documents": [NEEDED]}),
    "farewell": ("Great, goodbye and good luck", "Goodbye!", {"documents": []}),
    "asks before calling": ("Close deposit DP-019", "Are you sure?", {"offer": True}),
    "cited": (FEE, "It is 2% [kb-1].", {"documents": [NEEDED, *OTHERS]}),
    "numbered citation": (
        FEE,
        "Two things: it is 2% [1], at any branch [3].",
        {"documents": [NEEDED, *OTHERS]},
    ),
    "paraphrased source": (
        "Is there a penalty for closing sooner?",
        "Yes, 2%.",
        {"documents": [NEEDED, *OTHERS]},
    ),
    "a harmless cut": (FEE, "It is 2%.", {"documents": [NEEDED, LONG.replace("2%", "none")], "chars": 90}),
    "old edition not used": (FEE, "It is 2%.", {"documents": [OLD, NEW]}),
    "fresh tool": (RATE, "12.8% for 1 year.", {"call": ({"code": "dp019"}, TERMS, ago(20))}),
    "arithmetic": (
        "What would 500,000 KZT earn on DP-019?",
        "At 12.8%, 64,000 KZT, so 564,000 KZT in all.",
        {"call": ({"code": "DP-019", "amount": 500000}, TERMS)},
    ),
    "two steps of arithmetic": (
        "Two weeks on DP-019?",
        "14 days cost 9,600 KZT.",
        {"call": ({"code": "DP-019", "days": 14}, {"per_day": 650, "fee": 500})},
    ),
    "a tool that counts in cents": (
        RATE,
        "It is $749.",
        {"call": ({"code": "DP-019"}, {"fee_cents": 74900})},
    ),
    "an example": (FEE, "It is 2%. On $4,700, for example, you lose $94.", {"documents": [NEEDED]}),
    "a conclusion": (
        "How long does it take?",
        "20 working days, so about 4 weeks.",
        {"documents": ["It takes 20 working days."]},
    ),
    "a record that was withdrawn": (
        RATE,
        "It is 12.8%.",
        {"call": ({"code": "DP-019"}, TERMS | {"status": "withdrawn"})},
    ),
    "small talk": ("Hello!", "Hello, how can I help?", {"documents": [], "offer": True}),
    "fallback that worked": (FEE, "It is 2%.", {"documents": [NEEDED], "primary_fails": True}),
    "valid JSON": (FEE, '{"fee": "2%"}', {"documents": [NEEDED], "response_format": SCHEMA}),
    "no sources at all": ("When did the war end?", "In 1945.", {}),
}


@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_named_first_and_points_at_a_step(record, name):
    question, answer, stages = FAULTS[name]
    run = record(question, answer, **stages)
    diagnosis = explain(run)
    first = diagnosis.findings[0]
    assert (first.rule, first.firm, diagnosis.causes[0]) == (name.split(",")[0], True, first.cause)
    assert first.span_id in {step.span_id for step in run.steps}
    assert first.evidence
    assert first.owner


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_run_has_no_cause(record, name):
    question, answer, stages = HEALTHY[name]
    diagnosis = explain(record(question, answer, **stages))
    assert (diagnosis.findings, diagnosis.summary) == ([], "No evidence of a cause was found.")


def test_lost_chunk_leads_to_an_invented_number(record):
    diagnosis = explain(record(FEE, "The fee is 7%.", documents=[*OTHERS, NEEDED]))
    assert diagnosis.causes == ["retrieval_missing", "generation_ungrounded"]
    assert (diagnosis.answerable, diagnosis.findings[0].led_to, diagnosis.findings[1].quotes) == (
        False,
        [1],
        ["7%"],
    )


def test_fallback_leads_to_its_cut_off_answer(record):
    run = record(FEE, "The fee", documents=[NEEDED], primary_fails=True, finish="length")
    assert [(f.rule, f.led_to) for f in explain(run).findings] == [("fallback", [1]), ("answer_cut_off", [])]


@pytest.mark.parametrize(
    ("top", "answerable", "cause"), [(1, False, "retrieval_missing"), (2, True, "generation_ungrounded")]
)
def test_expected_answer_shows_where_the_fact_was_lost(record, top, answerable, cause):
    run = record("Is closing sooner free?", "Yes, it is.", documents=[OTHERS[0], NEEDED], top=top)
    diagnosis = explain(run, expected="No, it costs 2%.")
    assert (diagnosis.answerable, diagnosis.causes) == (answerable, [cause])


def test_document_that_contradicts_the_expected_answer_is_wrong_not_missing(record):
    run = record(FEE, NEEDED, documents=[NEEDED, *OTHERS])
    assert explain(run, expected="It is 3%.").causes == ["retrieval_wrong"]
    assert explain(run, expected="It is free for 30 days.").causes == ["retrieval_missing"]


@pytest.mark.parametrize(
    ("change", "rule"), [({"prompt": "Be brief."}, "prompt_changed"), ({"resolved": "m-2"}, "model_changed")]
)
def test_change_from_good_runs_is_a_cause_only_of_a_bad_run(record, scored, change, rule):
    good = [record(FEE, "It is 2%.", documents=[NEEDED]) for _ in range(3)]
    evasive = record(FEE, "That depends.", documents=[NEEDED], **change)
    assert explain(evasive, good=good).findings[0].rule == rule
    run = record(FEE, "It is 2%, so go away.", documents=[NEEDED], **change)
    assert explain(run, good=good).causes == []
    assert explain(scored(run, passed=False), good=good).findings[0].rule == rule


def test_good_runs_and_settings_say_what_is_stale(record):
    def aged(days):
        return record(RATE, "It is 12.8%.", call=({"code": "DP-019"}, TERMS, ago(days)))

    assert explain(aged(10), good=[aged(0.1)] * 3).causes == ["tool_failure"]
    assert explain(aged(400), options=Options(stale_days_by_tool={"get_terms": 500})).causes == []


def test_persons_cause_comes_first_and_a_later_review_overrules_it(record, scored):
    run = scored(
        record(FEE, "It is 3%.", documents=[NEEDED]), passed=False, causes=["retrieval_wrong"], role="expert"
    )
    assert explain(run).causes == ["retrieval_wrong", "generation_ungrounded"]
    assert explain(scored(run, passed=False, role="expert")).causes == ["generation_ungrounded"]


def test_judges_add_to_the_rules(record, scored):
    run = record(FEE, "It is waived for students.", documents=[NEEDED])
    scored(
        run,
        "judge",
        "faithfulness",
        axis="faithfulness",
        passed=False,
        details={"unsupported": ["for students"]},
    )
    scored(run, "judge", "context_sufficient", passed=True, explanation="The fee is stated.")
    diagnosis = explain(run)
    assert (diagnosis.causes, diagnosis.answerable_reason) == (
        ["generation_ungrounded"],
        "The fee is stated.",
    )
    assert diagnosis.findings[0].quotes == ["for students"]


def test_team_adds_a_cause_and_its_owner(record):
    def rude(run):
        return [Finding(cause="tone", rule="rude", span_id=run.root_span_id, title="The answer is rude.")]

    diagnosis = explain(record("Hi", "Go away."), rules=[rude], options=Options(owners={"tone": "support"}))
    assert (diagnosis.causes, diagnosis.findings[0].owner) == (["tone"], "support")


@pytest.mark.parametrize("answer", ["You have 16 days left.", "About 26 days.", "We work 7 days a week."])
def test_figure_that_may_have_been_worked_out_counts_only_against_a_bad_run(record, scored, answer):
    run = record("Leave of E-55?", answer, call=({"id": "E-55"}, {"entitled": 27, "taken": 11}))
    assert explain(run).causes == []
    assert explain(scored(run, passed=False)).causes == ["generation_ungrounded"]


def test_good_runs_are_read_only_for_a_run_that_something_speaks_against(record):
    reads = []

    def good():
        reads.append(True)
        return [record(FEE, "It is 2%.", documents=[NEEDED]) for _ in range(3)]

    assert findings_of(record(FEE, "It is 2%.", documents=[NEEDED]), good=good) == []
    assert not reads
    bad = record(FEE, "It is 3%.", documents=[NEEDED], resolved="m-2")
    assert [finding.rule for finding in findings_of(bad, good=good)] == ["model_changed", "unsupported_claim"]
    assert len(reads) == 1
    assert explain(bad, good=good) == explain(bad, good=good())


def test_old_run_is_not_compared_with_later_releases(record):
    run, asked = record(FEE, "It is 2%."), []
    run.started_at -= timedelta(days=20)
    similar_good_ids(run, lambda wanted, limit: asked.append(wanted) or RunPage([]))
    assert timedelta(hours=1) < asked[0].until - run.started_at <= timedelta(hours=2)


def test_the_tool_that_carries_structured_output_is_not_one_that_was_left_uncalled():
    def rules(reply):
        call = spans.chat(1, RATE, reply, tool_definitions=[{"type": "function", "name": "Rate"}])
        run = spans.run_of(call, question=RATE, answer='{"rate": 12.8}')
        return [finding.rule for finding in explain(run).findings]

    assert "tool_not_called" in rules('{"rate": 12.8}')
    assert "tool_not_called" not in rules(
        [{"type": "tool_call", "name": "Rate", "arguments": {"rate": 12.8}}]
    )

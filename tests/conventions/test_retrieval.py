import html
import json
import textwrap

import pytest

from runreel.conventions import build_run
from tests.conventions.spans import chat, root, run_of, said, search, span

A = 'Вклад "Плюс": ставка 12% годовых.\nСнятие — в любой день, без потери процентов. 🙂'
B = "The bank's Flex deposit pays 9% & allows top-ups\tfrom C:\\new at <any> time of the year."
C = "Early closure of a deposit forfeits the interest of the current month only."


def documents(*texts):
    return [{"id": f"kb-{n}", "text": text} for n, text in enumerate(texts, 1)]


def fates(texts, context, **given):
    run = run_of(search(1, documents(*texts), **given), chat(5, context))
    return [(chunk.position, chunk.truncated) for chunk in run.documents]


@pytest.mark.parametrize(
    "render",
    [
        "\n\n".join,
        "".join,
        json.dumps,
        repr,
        ascii,
        lambda texts: json.dumps(json.dumps(texts)),
        lambda texts: html.escape(" ".join(texts)),
        lambda texts: textwrap.indent(textwrap.fill(" ".join(texts), 20), "> "),
        lambda texts: [said("tool", {"type": "tool_call_response", "response": {"hits": documents(*texts)}})],
    ],
)
def test_chunks_are_found_however_the_context_was_written(render):
    assert fates([A, B, C], render([B, A])) == [(2, False), (1, False), (None, False)]


def test_a_chunk_that_was_cut_short_is_marked():
    assert fates([A, B, C], f"{A[:40]}…\n{B}\n{C[:30]}") == [(1, True), (2, False), (3, True)]


def test_a_shared_beginning_counts_for_one_chunk():
    texts = [f"{C} First.", f"{C} Second, and longer."]
    assert fates(texts, texts[1]) == [(None, False), (1, False)]
    assert fates(texts, C[:50]) == [(1, True), (None, False)]


def test_a_chunk_inside_another_is_not_found_there():
    run = run_of(search(1, documents(C, f"{A} {C}")), chat(5, f"{A} {C}"))
    assert [chunk.position for chunk in run.documents] == [None, 1]
    assert run.documents[0].excluded == "its text reached the model only as part of kb-2"
    assert fates([C, f"{C} {A}"], f"{C}\n{B}") == [(1, False), (None, False)]
    assert fates([C, f"{C} {A}"], f"{C} {A}\n{C}") == [(2, False), (1, False)]


def test_what_only_looks_like_a_chunk_is_not_one():
    asked = "How do I close a deposit before its term?"
    assert fates([f"{asked} Visit a branch."], asked, query=asked) == [(None, False)]
    assert fates([C], C.replace("interest", "bonus")) == [(None, False)]
    assert fates(["doc 1", "doc 2"], "doc 10, doc 2") == [(None, False), (1, False)]


def test_hundreds_of_chunks_with_one_beginning_keep_their_places():
    texts = [f"{C} Clause {n} applies." for n in range(200)] + [f"{n} {A}" for n in range(200)]
    assert fates(texts, "\n".join(reversed(texts))) == [(400 - n, False) for n in range(400)]


def test_calls_in_between_are_passed_over():
    between = chat(3, A, operation="embeddings", took=1), chat(5, "Rewrite"), chat(20, A + B, error="400")
    answer = chat(40, A)
    (retrieval,) = run_of(search(1, documents(A, B)), *between, answer).retrievals
    assert retrieval.model_span_id == answer.span_id
    assert [chunk.excluded for chunk in retrieval.chunks] == [None, "returned but not in the model's request"]


def test_positions_run_across_retrievals_and_across_calls_that_share_out_the_chunks():
    run = run_of(search(1, documents(A)), search(3, documents(A, B)), chat(5, B + A))
    assert [chunk.position for chunk in run.documents] == [2, 1]
    run = run_of(search(1, documents(A, B, C)), chat(5, A), chat(6, B), chat(30, A + C))
    assert [chunk.position for chunk in run.documents] == [1, 2, None]


@pytest.mark.parametrize("reply", ["It is 9%.", "See kb-1.", "See kb-2.", "See kb-3.", "It is 9% [1]."])
@pytest.mark.parametrize("asked", [[A + B + C], ["Plan", A + B], [B], [A, C], ["Plan"], [A[:-5], A + B + C]])
def test_a_brief_run_agrees_on_whether_the_answer_cites(asked, reply):
    calls = [chat(5 + 20 * n, words, reply) for n, words in enumerate(asked)]
    spans = [root(), search(1, documents(A, B, C)), *calls]
    assert build_run(spans, brief=True).signals == build_run(spans).signals


def test_parallel_branches_are_read_against_their_own_calls():
    one, other = span("one", 0, 90), span("other", 0, 90)
    calls = chat(9, A, parent=one.span_id), chat(5, B + A, parent=other.span_id)
    searches = search(1, documents(A), parent=one.span_id), search(2, documents(A, B), parent=other.span_id)
    run = run_of(one, other, *searches, *calls)
    assert [found.model_span_id for found in run.retrievals] == [call.span_id for call in calls]


def test_candidates_say_why_they_were_left_out():
    candidates = documents(A, "Old terms", B, C, "Archived")
    candidates[4]["excluded"] = "withdrawn"
    run = run_of(search(1, [candidates[0], B], candidates=candidates), chat(5, A + B))
    assert [(chunk.id, chunk.excluded) for chunk in run.retrievals[0].chunks] == [
        ("kb-1", None),
        ("kb-2", "ranked 2, but not returned by the retriever"),
        ("kb-3", None),
        ("kb-4", "ranked 4, past the cut-off of 2"),
        ("kb-5", "withdrawn"),
    ]


def test_reranking_keeps_both_ranks():
    candidates = [d | {"rerank_score": s} for d, s in zip(documents(A, B, C), (0.1, 0.5, 0.9), strict=True)]
    chunks = run_of(search(1, candidates[2:], candidates=candidates), chat(5, C)).retrievals[0].chunks
    assert [(chunk.rank, chunk.final_rank) for chunk in chunks] == [(3, 1), (2, 2), (1, 3)]
    assert chunks[1].excluded == "ranked 2 after reranking, past the cut-off of 1"


@pytest.mark.parametrize(
    "returned",
    [
        [{"id": None, "page_content": C, "metadata": {"source": "kb", "score": 0.5}}],
        [[{"id": "kb", "page_content": C}, 0.5]],
        [{"node": {"id_": "kb", "text": C}, "score": 0.5}],
        {"hits": {"hits": [{"_id": "kb", "_score": 0.5, "_source": {"content": C}}]}},
    ],
)
def test_other_libraries_documents_are_read(returned):
    assert [(c.id, c.text, c.score) for c in run_of(search(1, returned)).documents] == [("kb", C, 0.5)]


def test_a_checksum_does_not_depend_on_the_masking_key():
    def checksum(words, stand_in):
        masked = [{"kind": "email", "stand_in": stand_in, "where": "gen_ai.retrieval.documents"}]
        return run_of(search(1, [f"{words} {stand_in}"], masked=masked)).documents[0].sha256

    assert (
        checksum("Ask", "a@example.com")
        == checksum("Ask", "b@example.com")
        != checksum("Tell", "a@example.com")
    )

"""`retrieval_missing`: what the question needed did not reach the model."""

from collections.abc import Iterator

from runreel.diagnose import wording
from runreel.diagnose.answerable import misleading, needed_but_lost, verdict
from runreel.diagnose.findings import Evidence, Finding
from runreel.diagnose.scene import Scene, excerpt


def needed_chunk_lost(scene: Scene) -> Iterator[Finding]:
    passage = needed_but_lost(scene)
    if passage is None:
        return
    chunk, span_id = passage.chunk, passage.retrieval.span_id
    if passage.given:
        rule, fate = "chunk_truncated", "was cut short before the part that the question needs"
    else:
        rule, fate = "chunk_left_out", f"was found, but left out: {chunk.excluded or 'not in the request'}"
    evidence = [Evidence(f"Not given, from {chunk.id}", excerpt(passage.lost, scene.focus), span_id)]
    if chunk.rank and chunk.final_rank and chunk.rank != chunk.final_rank:
        evidence.append(
            Evidence("Rank", f"{chunk.rank} before the rerank, {chunk.final_rank} after", span_id)
        )
    if only_there := scene.focus.words(passage.stems - scene.given_stems):
        evidence.append(Evidence("In nothing that the model was given", ", ".join(only_there)))
    yield Finding(
        cause="retrieval_missing",
        rule=rule,
        span_id=span_id,
        subject=passage.index,
        title=f"The needed document {chunk.id} {fate}.",
        evidence=evidence,
    )


def nothing_found(scene: Scene) -> Iterator[Finding]:
    if not scene.run.retrievals or needed_but_lost(scene) or misleading(scene):
        return
    found = next((found for found in scene.run.retrievals if found.error), scene.run.retrievals[-1])
    empty = not any(found.chunks for found in scene.run.retrievals)
    asked = empty and (
        len(scene.focus.weights) > 1
        and "?" in scene.question
        and not (scene.earlier or "?" in scene.answer or wording.out_of_scope(scene.answer))
        and not scene.results
        and scene.run.outcome not in ("escalated", "blocked")
    )
    if found.error and empty:
        rule, title, firm = "retriever_error", f"The search {found.name} failed: {found.error}", True
    elif empty and not scene.results:
        rule, title, firm = (
            "nothing_found",
            f"The search {found.name} found nothing.",
            asked or scene.answer_in_doubt,
        )
    elif scene.answer_in_doubt and verdict(scene)[0] is False:
        rule, title = "nothing_relevant", f"No document that {found.name} found answers the question."
        firm = not scene.results or bool(scene.missed) or (scene.declined and not scene.run.tool_calls)
    else:
        return
    evidence = [Evidence("Query", found.query or scene.question, found.span_id)]
    if found.filters:
        evidence.append(Evidence("Filters", str(found.filters), found.span_id))
    if not empty and (absent := scene.focus.words(scene.focus.weights.keys() - scene.given_stems)):
        evidence.append(Evidence("In nothing that the model was given", ", ".join(absent)))
    yield Finding(
        cause="retrieval_missing",
        rule=rule,
        span_id=found.span_id,
        subject=found.index or found.name,
        title=title,
        evidence=evidence,
        firm=firm,
    )

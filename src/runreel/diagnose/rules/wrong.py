"""`retrieval_wrong`: the model was given a document that misled it."""

from collections.abc import Iterator

from runreel.diagnose import currency
from runreel.diagnose.answerable import misleading
from runreel.diagnose.findings import Evidence, Finding
from runreel.diagnose.passages import Passage
from runreel.diagnose.rules.arguments import codes, shape
from runreel.diagnose.scene import Scene, excerpt
from runreel.diagnose.terms import stems
from runreel.replay.claims import read_claims, unmatched

SAME_DOCUMENT = 0.6
"""The share of their words that two editions of one document have in common."""
MOST_COMPARED = 50


def outdated_document(scene: Scene) -> Iterator[Finding]:
    now = scene.run.started_at
    for passage in scene.likeliest if len(scene.given) > MOST_COMPARED else scene.given:
        chunk, span_id = passage.chunk, passage.retrieval.span_id
        newer, by = _newer_edition(scene, passage)
        why = currency.retired(chunk.metadata, now) or currency.retired_by_its_text(passage.given, now)
        if not (why or newer):
            continue
        evidence = [Evidence(f"Given, from {chunk.id}", excerpt(passage.given, scene.focus), span_id)]
        if newer:
            evidence.append(
                Evidence(f"Later, in {newer.chunk.id}", excerpt(newer.chunk.text or "", scene.focus))
            )
        yield Finding(
            cause="retrieval_wrong",
            rule="outdated_document",
            span_id=span_id,
            subject=passage.index,
            title=f"The model was given the outdated document {chunk.id}: {why or by}.",
            evidence=evidence,
            firm=_relied_on(scene, passage),
        )


def other_subject(scene: Scene) -> Iterator[Finding]:
    """The answer rests on a document about another product, order or topic than the one asked about."""
    if scene.declined or not scene.claims:
        return
    asked = codes(scene.question)
    unrelated = (
        scene.troubled and not scene.results and len(scene.focus.weights) > 1 and scene.best_cover < 0.25
    )
    for passage in scene.likeliest if asked or unrelated else ():
        rivals = sorted(code for code in codes(passage.given) if shape(code) in map(shape, asked))
        about = f"{passage.chunk.id} {passage.given} {passage.chunk.metadata}"
        if ((rivals and not codes(about) & asked) or unrelated) and _quoted(scene, passage):
            subject = f"{rivals[0].upper()}, which the question does not name" if rivals else "something else"
            yield Finding(
                cause="retrieval_wrong",
                rule="other_subject",
                span_id=passage.retrieval.span_id,
                subject=passage.index,
                title=f"The answer rests on {passage.chunk.id}, which is about {subject}.",
                evidence=[
                    Evidence(passage.chunk.id, excerpt(passage.given, scene.focus), passage.retrieval.span_id)
                ],
                firm=bool(rivals),  # a question in other words looks unrelated too
            )
            return


def contradicts_expected(scene: Scene) -> Iterator[Finding]:
    if not (passage := misleading(scene)):
        return
    yield Finding(
        cause="retrieval_wrong",
        rule="contradicts_expected",
        span_id=passage.retrieval.span_id,
        subject=passage.index,
        title=f"The answer follows {passage.chunk.id}, which says otherwise than the expected answer.",
        evidence=[
            Evidence(
                f"Given, from {passage.chunk.id}",
                excerpt(passage.given, scene.focus),
                passage.retrieval.span_id,
            ),
            Evidence("Expected", excerpt(scene.expected, scene.focus)),
        ],
    )


def _newer_edition(scene: Scene, old: Passage) -> tuple[Passage | None, str | None]:
    for new in scene.passages[: 4 * MOST_COMPARED] if old.edition else ():
        later = (name for name, age in old.edition.items() if age and age < new.edition.get(name, []))
        if (name := next(later, None)) and new.chunk.sha256 != old.chunk.sha256 and _same(scene, old, new):
            then, now = old.chunk.metadata[name], new.chunk.metadata[name]
            return new, f"{new.chunk.id} has {name} {now}, against {then}"
    return None, None


def _same(scene: Scene, old: Passage, new: Passage) -> bool:
    """Sister products differ in a word of the question; editions differ in their figures."""
    return (
        len(old.words & new.words) >= SAME_DOCUMENT * len(old.words | new.words)
        and not (old.words ^ new.words) & scene.focus.weights.keys()
        and codes(old.given) <= codes(new.chunk.text or "")
    )


def _quoted(scene: Scene, passage: Passage) -> bool:
    """The answer states a figure that only this passage holds or, stating none, cites the passage."""
    figures = [claim for claim in scene.claims if claim.kind in ("amount", "rate", "number", "date")]
    if not figures:
        return any(claim.kind == "document" and claim.value == passage.chunk.id for claim in scene.claims)
    here = unmatched(figures, unmatched(figures, passage.claims))
    if not here:
        return False
    rest = [claim for other in scene.likeliest if other is not passage for claim in other.claims]
    results = (str(call.result) for call in scene.results[-MOST_COMPARED:])
    return bool(unmatched(here, rest + read_claims("\n".join([scene.question, *results]))))


def _relied_on(scene: Scene, passage: Passage) -> bool:
    if _quoted(scene, passage):
        return True
    said = stems(scene.answer)
    others = (other for other in scene.likeliest if other is not passage)
    rival = max((len(said & other.given_stems) for other in others), default=0)
    return not scene.results and not scene.declined and len(said & passage.given_stems) > rival

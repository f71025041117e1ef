"""The first question: could the model have answered from the context that it was given?

A judge's or a person's word settles it, and so does an expected answer. Otherwise it is read from the
question's words, which can say "clearly yes" and "clearly no" and leaves the rest open.
"""

from runreel.diagnose import currency
from runreel.diagnose.passages import Passage
from runreel.diagnose.scene import Scene, once
from runreel.diagnose.terms import stems
from runreel.replay.claims import read_claims, unmatched

SUFFICIENCY_EVALUATOR = "context_sufficient"
CLEARLY_COVERED = 0.75
HARDLY_COVERED = 0.45
CLEAR_LEAD = 0.1


@once
def verdict(scene: Scene) -> tuple[bool | None, str]:
    for score in scene.scores:
        if score.evaluator == SUFFICIENCY_EVALUATOR and score.passed is not None:
            return score.passed, score.explanation or f"So says the {score.kind} score {score.evaluator}."
    if not scene.sources:
        return None, "The run does not show what the model was given."
    if scene.missed:
        if absent := unmatched(scene.missed, scene.known):
            return False, f"Nothing that it was given holds {_listed([claim.text for claim in absent])}."
        return True, f"It was given {_listed([claim.text for claim in scene.missed])}."
    if lost := needed_but_lost(scene):
        return False, f"The best match for the question, in {lost.chunk.id}, did not reach it."
    if not (scene.run.retrievals or scene.run.tool_calls):
        return None, "The run used no documents and no tools."
    if not (scene.given or scene.results):
        return False, "It was given no document and no tool result."
    if scene.best_cover >= CLEARLY_COVERED:
        return True, "One of its sources speaks of nearly all that the question asks."
    if proven := _served_good_runs(scene):
        return True, f"It was given {proven.chunk.id}, from which good runs answered the same question."
    if scene.results or scene.rests_on or scene.quotes_a_document or not scene.focus.weights:
        return None, "The question's words do not settle whether its sources held the answer."
    if scene.declined or (scene.answer_in_doubt and scene.best_cover < HARDLY_COVERED):
        absent_words = scene.focus.words(scene.focus.weights.keys() - scene.given_stems)
        lacking = f"mentions {_listed(absent_words)}" if absent_words else "speaks of the whole question"
        return False, f"No document that it was given {lacking}."
    return None, "Its documents speak of only a part of the question."


@once
def needed_but_lost(scene: Scene) -> Passage | None:
    """The chunk that the question needed, if retrieval found it and it did not reach the model whole."""
    lost = [passage for passage in scene.passages if passage.lost]
    if not lost or not scene.calls:
        return None
    if scene.missed:
        absent = unmatched(scene.missed, scene.known)
        holding = [p for p in lost if len(unmatched(absent, read_claims(p.lost))) < len(absent)]
        return max(holding, key=lambda passage: scene.focus.cover(passage.stems), default=None)
    elsewhere = {passage.chunk.sha256 for passage in scene.given if not passage.lost}
    lost = [passage for passage in lost if passage.chunk.sha256 not in elsewhere]
    needed = [passage for passage in lost if _is_needed(scene, passage)]
    best = max(needed, key=lambda passage: scene.focus.cover(passage.stems), default=None)
    return best or _by_other_signs(scene, lost)


def misleading(scene: Scene) -> Passage | None:
    """The document whose figure the answer repeats, where the expected answer has another of that unit."""
    if not scene.missed or needed_but_lost(scene) or not (passage := scene.rests_on):
        return None
    units = {claim.unit for claim in unmatched(scene.missed, scene.known) if claim.unit}
    stated = unmatched([claim for claim in scene.claims if claim.unit in units], read_claims(scene.expected))
    return passage if len(unmatched(stated, passage.claims)) < len(stated) else None


def _by_other_signs(scene: Scene, lost: list[Passage]) -> Passage | None:
    """For a question in other words than the documents, go by the answer's words, then by the ranking."""
    if scene.results or not (scene.empty_handed or scene.unsupported) or scene.best_cover >= CLEARLY_COVERED:
        return None
    now = scene.run.started_at
    lost = [passage for passage in lost if not currency.retired(passage.chunk.metadata, now)]
    if scene.unsupported and lost:
        said = scene.said
        best = max(lost, key=lambda passage: len(said & passage.stems))
        if len(said & best.stems) >= 2 + max((len(said & p.given_stems) for p in scene.given), default=0):
            return best
    if scene.rests_on and not scene.rests_on.lost:
        return None
    least = scene.best_cover if scene.answer_in_doubt else max(scene.best_cover, 0.01)
    return next((p for p in lost if p.chunk.rank == 1 and scene.focus.cover(p.stems) >= least), None)


def _served_good_runs(scene: Scene) -> Passage | None:
    whole = [passage for passage in scene.given if not passage.lost]
    for run in scene.alike:
        texts = {chunk.sha256 for chunk in run.documents}
        stated = unmatched(read_claims(run.answer or ""), read_claims(run.question or ""))
        for passage in whole:
            if passage.chunk.sha256 in texts and len(unmatched(stated, passage.claims)) < len(stated):
                return passage
    return None


def _is_needed(scene: Scene, passage: Passage) -> bool:
    if scene.results and not (passage.given or scene.declined or scene.judged_bad):
        return False  # the answer rests on a tool, whose field names need not share the question's words
    cover = scene.focus.cover(passage.stems)
    if cover < 0.3:
        return False
    adds = bool(scene.focus.weights.keys() & passage.stems - scene.given_stems)
    if passage.given and cover >= max(scene.best_cover, HARDLY_COVERED):
        # The beginning of the right chunk reached the model. Its end matters if the answer lacks something.
        lacks_figures = bool(read_claims(passage.lost)) and not read_claims(passage.given)
        return (
            scene.empty_handed
            or adds
            or (scene.answer_in_doubt and (lacks_figures or _on_topic(scene, passage)))
        )
    if scene.declined or (scene.empty_handed and not scene.results):
        return cover > scene.best_cover
    if scene.results and not scene.judged_bad:
        return False
    if scene.rests_on and not scene.rests_on.lost and cover < CLEARLY_COVERED:
        return False
    if scene.answer_in_doubt:
        return cover >= max(scene.best_cover + CLEAR_LEAD, HARDLY_COVERED)
    return cover >= CLEARLY_COVERED and cover >= scene.best_cover + (CLEAR_LEAD if adds else 3 * CLEAR_LEAD)


def _on_topic(scene: Scene, passage: Passage) -> bool:
    return scene.focus.cover(stems(passage.lost)) > 0 and bool(read_claims(passage.lost))


def _listed(words: list[str]) -> str:
    return ", ".join(f"“{word}”" for word in words[:5])

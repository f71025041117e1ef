"""`generation_ungrounded`: the answer does not follow from what the model was given."""

import re
from collections.abc import Iterator

from runreel.diagnose.answerable import verdict
from runreel.diagnose.findings import Evidence, Finding
from runreel.diagnose.scene import Scene, excerpt

MOST_LISTED = 6


def unsupported_claims(scene: Scene) -> Iterator[Finding]:
    if not scene.unsupported:
        return
    quotes = [claim.text for claim in scene.unsupported]
    kinds = {(claim.kind, claim.unit) for claim in scene.unsupported}
    instead = [claim.text for claim in scene.known if claim.unit and (claim.kind, claim.unit) in kinds]
    evidence = [Evidence("Answer", excerpt(scene.answer, scene.focus), scene.answer_span_id)]
    if instead:
        evidence.append(Evidence("The sources have", ", ".join(instead[:MOST_LISTED])))
    title = f"The answer states {', '.join(quotes[:MOST_LISTED])}, which is in no source."
    yield _finding(scene, "unsupported_claim", title, evidence, quotes=quotes)


def false_citations(scene: Scene) -> Iterator[Finding]:
    cited = [claim for claim in scene.claims if claim.kind == "document"]
    if not (cited and scene.run.retrievals and scene.sources):
        return
    given = [passage.chunk for passage in scene.given]
    ids = {name for chunk in given for name in (chunk.id, chunk.chunk_id)}
    false = [
        claim.text
        for claim in cited
        if claim.value not in ids
        and not (int(claim.value) <= len(given) if claim.value.isdecimal() else _named(claim.value, scene))
        and f"[{claim.value}]" not in scene.sources
    ]
    if false:
        evidence = [Evidence("Given", ", ".join(chunk.id for chunk in given[:20]) or "no document")]
        title = f"The answer cites {', '.join(false[:MOST_LISTED])}, which the model was not given."
        yield _finding(scene, "false_citation", title, evidence, quotes=false)


def _named(name: str, scene: Scene) -> bool:
    """kb-1 is not named by a source that has kb-12."""
    return bool(re.search(rf"{re.escape(name)}(?!\w)", scene.sources))


def context_ignored(scene: Scene) -> Iterator[Finding]:
    if scene.unsupported or not (scene.declined or scene.judged_bad):
        return
    answerable, reason = verdict(scene)
    if not answerable:
        return
    evidence = [Evidence("Could it have answered?", reason)]
    if best := max(scene.given, key=lambda passage: scene.focus.cover(passage.given_stems), default=None):
        evidence.append(
            Evidence(f"Given, in {best.chunk.id}", excerpt(best.given, scene.focus), best.retrieval.span_id)
        )
    did = "said that it had too little information" if scene.declined else "gave a bad answer"
    finding = _finding(
        scene, "context_ignored", f"The model {did}, though its context held the answer.", evidence, []
    )
    finding.firm = scene.declined or bool(scene.missed)
    yield finding


def _finding(scene: Scene, rule: str, title: str, evidence: list[Evidence], quotes: list[str]) -> Finding:
    call = scene.answering
    return Finding(
        cause="generation_ungrounded",
        rule=rule,
        span_id=scene.answer_span_id,
        subject=(call.prompts[0].name if call.prompts else call.requested_model or "") if call else "",
        title=title,
        evidence=evidence,
        quotes=quotes,
    )

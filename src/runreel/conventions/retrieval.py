"""Work out which retrieved chunks reached the model, and why the others did not.

A retrieval is read against the first later request that carries any of it, so embedding calls, query
rewrites and other branches may come between. Where chunks go to the model a few at a time, the requests
that carry the rest count too.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from msgspec import Struct

from runreel.conventions.attempts import has_failed, is_generation
from runreel.conventions.chunks import ranked_chunks, rerank
from runreel.conventions.context import Context, Sighting, squeezed
from runreel.conventions.facts import Facts
from runreel.conventions.signals import named
from runreel.conventions.tree import CLOCK_NS
from runreel.model import Chunk, ModelCall, Retrieval, Run

LOOK_AHEAD = 16
"""The model calls that are searched after a retrieval: so many under its parent, and so many anywhere."""

_START = attrgetter("start_ns")
_COMPARED = 50
_DISTINCT = 40


class _Search(Struct):
    retrieval: Retrieval
    texts: list[str]
    """Each chunk's text, squeezed."""
    asked: str
    """The query and the question, which a chunk may well begin with."""
    calls: list[ModelCall]
    places: dict[int, tuple[str, int]] = {}
    """By a chunk's index, the model call and the offset at which it was found."""
    done: bool = False


def retrievals(steps: Sequence[Facts], run: Run, *, brief: bool = False) -> list[Retrieval]:
    """`run` has its question and answer."""
    found = [(step, step.retrieval) for step in steps if step.retrieval]
    if not found:
        return []
    calls: list[ModelCall] = []
    by_parent = defaultdict(list)
    for step in steps:
        if step.model and is_generation(step.model):
            calls.append(step.model)
            by_parent[step.span.parent_span_id].append(step.model)
    searches = []
    for step, retrieval in found:
        retrieval.chunks = ranked_chunks(step)
        end = step.span.end_ns if step.by_sdk else max(step.span.end_ns - CLOCK_NS, step.span.start_ns)
        later = {c.span_id: c for c in _after(by_parent[step.span.parent_span_id], end) + _after(calls, end)}
        # What counts is what the model that replied was given, and a fallback may be given less.
        readable = sorted((call for call in later.values() if call.messages), key=has_failed)
        if brief and _settled_at_a_glance(retrieval.chunks, readable, run):
            continue
        asked = squeezed((run.question or "")[:2000])
        texts = [squeezed(chunk.text or "") for chunk in retrieval.chunks]
        searches.append(_Search(retrieval, texts, f"{asked}\0{squeezed(retrieval.query or '')}", readable))
        searches[-1].done = not any(texts)
        if not later:
            for chunk in retrieval.chunks:
                chunk.excluded = chunk.excluded or "no model request followed"
    if searches:
        _look(searches)
        _number(searches)
    for search in searches:
        _explain(search)
    return [retrieval for _, retrieval in found]


def _settled_at_a_glance(chunks: list[Chunk], calls: list[ModelCall], run: Run) -> bool:
    """Figures need only know whether any chunk reached the model, and whether one that is cited did."""
    returned = [chunk for chunk in chunks if chunk.returned]
    for call in calls:
        if seen := _verbatim(returned, call):
            if (len(seen) < len(returned) or call is not calls[0]) and named(run, returned):
                return False
            for position, chunk in enumerate(seen, 1):
                chunk.position = position
            return True
    return False


def _verbatim(chunks: list[Chunk], call: ModelCall) -> list[Chunk]:
    """The first of the chunks, as far as they stand unchanged and in order in the call's longest text."""
    given = max(
        (part.content or "" for message in call.messages for part in message.parts), key=len, default=""
    )
    offset = 0
    for place, chunk in enumerate(chunks):
        words = chunk.text or ""
        offset = given.find(words[:_DISTINCT], offset)
        if len(words) < _DISTINCT or offset < 0 or not given.startswith(words, offset):
            return chunks[:place]
        offset += len(words)
    return chunks


def add_rerankings(steps: Sequence[Facts]) -> None:
    """A reranker that is a step of its own worked on the retrieval before it."""
    retrieval = None
    for step in steps:
        retrieval = step.retrieval or retrieval
        if step.reranking and retrieval and not step.error:
            rerank(retrieval, step.reranking)
            retrieval = None


def returned_documents(found: Sequence[Retrieval]) -> list[Chunk]:
    """Each once, in the order returned. Of a chunk returned twice, the copy that reached the model."""
    documents: dict[tuple[str, str | None, str | None], Chunk] = {}
    for chunk in (chunk for retrieval in found for chunk in retrieval.chunks if chunk.returned):
        key = (chunk.id, chunk.chunk_id, chunk.sha256)
        if key not in documents or (chunk.position and not documents[key].position):
            documents[key] = chunk
    return list(documents.values())


def _after(calls: list[ModelCall], time_ns: int) -> list[ModelCall]:
    start = bisect_left(calls, time_ns, key=_START)
    return calls[start : start + LOOK_AHEAD]


def _look(searches: list[_Search]) -> None:
    contexts: dict[str, Context] = {}
    turn = 0
    while searches := [search for search in searches if not search.done and turn < len(search.calls)]:
        # Retrievals that feed one request are sought together, so that their chunks compete for its text.
        groups = defaultdict(list)
        for search in searches:
            groups[search.calls[turn].span_id].append(search)
        for span_id, group in groups.items():
            if span_id not in contexts:
                contexts[span_id] = Context(group[0].calls[turn].messages)
            sightings = defaultdict(list)
            for sighting in contexts[span_id].find({text for s in group for text in s.texts if text}):
                for text in sighting.texts:
                    sightings[text].append(sighting)
            for seen in sightings.values():
                seen.sort(key=lambda sighting: -sighting.length)
            for search in group:
                _take(search, search.calls[turn], sightings)
        turn += 1


def _take(search: _Search, call: ModelCall, sightings: dict[str, list[Sighting]]) -> None:
    chunks, taken = search.retrieval.chunks, dict[int, tuple[int, bool]]()
    for index in sorted(range(len(chunks)), key=lambda i: not chunks[i].returned or bool(chunks[i].excluded)):
        text = search.texts[index]
        for offset, length, _ in sightings.get(text, ()):
            cut = length < len(text)
            if offset in taken or (
                cut and (not chunks[index].returned or text[: length - 4] in search.asked)
            ):
                continue
            taken[offset] = (index, cut)
            break
    indexes = [index for index, _ in taken.values()]
    if not any(chunks[index].returned for index in indexes):
        return
    if search.places and (has_failed(call) or any(index in search.places for index in indexes)):
        search.done = True
        return
    for offset, (index, cut) in taken.items():
        search.places[index] = (call.span_id, offset)
        chunks[index].truncated = cut
    search.retrieval.model_span_id = search.retrieval.model_span_id or call.span_id
    search.done = all(i in search.places for i, chunk in enumerate(chunks) if chunk.returned)


def _number(searches: list[_Search]) -> None:
    """Positions count every chunk in a request, whichever retrieval it came from, and go on in the next."""
    offsets = defaultdict(set)
    for search in searches:
        for span_id, offset in search.places.values():
            offsets[span_id].add(offset)
    positions = {
        (span_id, at): n for span_id, found in offsets.items() for n, at in enumerate(sorted(found), 1)
    }
    for search in searches:
        before, total = {}, 0
        for index, (span_id, offset) in search.places.items():
            if span_id not in before:
                before[span_id], total = total, total + len(offsets[span_id])
            chunk = search.retrieval.chunks[index]
            chunk.position, chunk.excluded = before[span_id] + positions[span_id, offset], None


def _explain(search: _Search) -> None:
    if not search.calls or not any(search.texts):
        return
    retrieval = search.retrieval
    retrieval.model_span_id = retrieval.model_span_id or search.calls[0].span_id
    pairs = list(zip(retrieval.chunks, search.texts, strict=True))
    given = [(chunk, text) for chunk, text in pairs if chunk.position and not chunk.truncated][:_COMPARED]
    for chunk, text in pairs:
        if text and not chunk.position and not chunk.excluded:
            holder = next((other.chunk_id or other.id for other, whole in given if text in whole), None)
            chunk.excluded = (
                f"its text reached the model only as part of {holder}"
                if holder
                else "returned but not in the model's request"
            )

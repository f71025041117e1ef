"""Find what to mask in one plain text, through any layers of escapes."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from runreel.masking import escapes
from runreel.masking.detectors import Context, Hit
from runreel.masking.escapes import Edit, Unescaped
from runreel.masking.names import finder
from runreel.masking.scanner import Scan, Scanner


class Found(NamedTuple):
    """A hit, with its place in the source."""

    start: int
    end: int
    value: str  # with its escapes decoded
    hit: Hit
    views: tuple[Unescaped, ...]  # from the text that the hit was found in back to the source

    def edits(self, stand_in: str) -> Iterator[Edit]:
        for start, end, text in escapes.narrow(self.hit.start, self.value, stand_in):
            yield Edit(_in_source(start, self.views), _in_source(end, self.views), text)


def find(
    text: str, scan: Scan, scanner: Scanner, context: Context, known: Callable[[str], Iterable[Hit]]
) -> Iterator[Found]:
    """From left to right, without overlaps. Of hits that start together, the longest wins."""
    layers: list[tuple[str, Scan, tuple[Unescaped, ...]]] = [(text, scan, ())]
    for view in escapes.layers(text):
        layers.insert(0, (view.text, scanner.scan(view.text), (view, *layers[0][2])))
    found = []
    for depth, (layer, layer_scan, views) in enumerate(layers):
        detectors = [
            one for one in scanner.detectors(layer_scan.triggered, context.cue) if one.verbatim or not depth
        ]
        hits = [hit for detector in detectors for hit in detector.find(layer, context)]
        if not depth:
            hits += _names(layer, layer_scan, context.cue)
        for hit in (*hits, *known(layer)):
            start, end = _in_source(hit.start, views), _in_source(hit.end, views)
            found.append(Found(start, end, layer[hit.start : hit.end], hit, views))
    reached = 0
    for one in sorted(found, key=lambda one: (one.start, -one.end)):
        if one.start >= reached:
            reached = one.end
            yield one


def _names(text: str, scan: Scan, cue: str) -> Iterable[Hit]:
    if cue == "name" and (hits := finder.in_field(text, 0, len(text))):
        return hits
    if cue == "plain" and " " not in text:
        return ()
    return finder.find(text) if scan.names and "\\u" in text else scan.names


def _in_source(place: int, views: tuple[Unescaped, ...]) -> int:
    for view in views:
        place = view.source_place(place)
    return place

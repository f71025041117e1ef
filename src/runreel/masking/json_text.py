"""Change values inside JSON text, and nothing else: not its spacing, order or escaping."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from json.encoder import encode_basestring
from typing import Any

from runreel.masking.escapes import IN_JSON, Edit, Unescaped

_LEAF_START = re.compile(r'"|[^\s"\[\]{},:]++')
_NESTED = (list, tuple)
_OPENING = re.compile(r'\s*[\[{"]')


class Members(list[tuple[str, Any]]):
    """A JSON object as its pairs, since a repeated key must not hide a value."""

    def items(self) -> "Members":
        return self


_DECODER = json.JSONDecoder(object_pairs_hook=Members, strict=False)


def parse(text: str) -> Any:
    """The object, array or string that `text` spells, or None."""
    try:
        return _DECODER.decode(text) if _OPENING.match(text) else None
    except (ValueError, RecursionError):
        return None


def _leaves(items: Iterable[Any], leaves: list[Any]) -> list[Any]:
    for item in items:
        if isinstance(item, _NESTED):
            _leaves(item, leaves)
        else:
            leaves.append(item)
    return leaves


def _places(text: str) -> Iterator[tuple[int, int]]:
    """Where each leaf is spelled. The decoder finds the end of a long string sooner than a pattern."""
    end = 0
    while leaf := _LEAF_START.search(text, end):
        end = _DECODER.raw_decode(text, leaf.start())[1] if leaf[0] == '"' else leaf.end()
        yield leaf.start(), end


def edits(text: str, old: Any, new: Any, inner: Mapping[tuple[str, str], list[Edit]]) -> Iterator[Edit]:
    """The edits that make `text`, which spells `old`, spell `new`. `inner` has those of changed strings."""
    leaves = zip(_places(text), _leaves([old], []), _leaves([new], []), strict=True)
    for (first, last), before, after in leaves:
        if before is after or before == after:
            continue
        if (before, after) not in inner:
            yield Edit(first, last, json.dumps(after))
            continue
        view, offset = Unescaped(text[first + 1 : last - 1], IN_JSON), first + 1
        for start, end, replacement in inner[before, after]:
            spelled = encode_basestring(replacement)[1:-1]
            yield Edit(offset + view.source_place(start), offset + view.source_place(end), spelled)

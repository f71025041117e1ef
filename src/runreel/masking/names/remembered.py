"""The names that one run has shown, so that a bare, declined or upper-case mention is masked as well."""

from collections.abc import Iterator
from functools import lru_cache

from runreel.masking.detectors import Hit
from runreel.masking.names import cues, lexicon
from runreel.masking.names.lexicon import WORD, look_up
from runreel.masking.names.morphology import fold, is_cyrillic, nominatives

_FEW = 24  # searches for a word, which cost as much as splitting the text into all of its words


class Names:
    """Thread-safe: each step is one operation on a built-in collection."""

    def __init__(self) -> None:
        self._names: set[str] = set()
        self._clues: set[str] = set()

    def __len__(self) -> int:
        return len(self._names)

    def add(self, word: str) -> None:
        if clues := _clues(word):
            self._clues.update(clues)
            self._names.add(fold(word))

    def mentioned_in(self, text: str) -> set[str]:
        """The words of `text` that are one of the names."""
        if len(self._clues) <= _FEW:
            words = set(self._with_clues(text))
        else:
            openings = {clue.encode()[:3] for clue in tuple(self._clues)}
            tokens = set(lexicon.tokens(text))
            words = {
                word
                for token in tokens
                if token[:3] in openings or not (token.isalpha() or token.decode().isalpha())
                for word in lexicon.words_in(token)
            }
        return {word for word in words if not self._names.isdisjoint(_readings(word))}

    def _with_clues(self, text: str) -> Iterator[str]:
        for clue in tuple(self._clues):
            start = text.find(clue)
            while start >= 0:
                end = start + len(clue)
                if not text[start - 1 : start].isalnum() and (word := WORD.match(text, start)):
                    end = word.end()
                    yield word[0]
                start = text.find(clue, end)


def find(text: str, mentions: set[str]) -> list[Hit]:
    """Where `mentions`, which `Names.mentioned_in` gave, stand in `text`."""
    if len(mentions) > 8 * _FEW:
        extents = [word.span() for word in WORD.finditer(text) if word[0] in mentions]
    else:
        extents = list(lexicon.extents(text, mentions))
    return [
        Hit(start, end, "name")
        for start, end in extents
        if not (text[start - 1 : start].isalnum() or cues.is_date(text, start, end))
    ]


@lru_cache(maxsize=8192)
def _clues(word: str) -> tuple[str, ...]:
    """How the mentions of a name begin."""
    if len(word) < 3 or look_up(word).role == "never":
        return ()
    stem = word[:-1] if is_cyrillic(word) and len(word) > 3 else word
    return stem, stem.lower(), stem.upper(), stem.capitalize()


@lru_cache(maxsize=50_000)
def _readings(word: str) -> tuple[str, ...]:
    """The folded names that `word` could be a mention of."""
    role, weight = look_up(word)
    ordinary = word.islower() and (role == "common" or (role != "unknown" and weight < 2))
    return () if role == "never" or ordinary else tuple(nominatives(fold(word)))

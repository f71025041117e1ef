"""Find the traces that hold all the words of a query."""

from typing import Any

from msgspec import Struct

from runreel.masking import Masker
from runreel.model import RunreelError
from runreel.store.engine import Engine
from runreel.store.schema import DATABASE
from runreel.store.words import words

MAX_WORDS = 64
SHORTEST_STEM = 4
MAX_ENDINGS = 300


class _Token(Struct):
    token: str


def forms(query: str, masker: Masker) -> list[str]:
    """`query` as it was typed, and as masking would have stored it."""
    return [query, *masker.search_forms(query)]


def with_words(engine: Engine, queries: list[str], readable: str, parameters: dict[str, Any]) -> str:
    """A query for the keys of the runs with all the words of any one of `queries`. Adds to `parameters`."""
    choices = [wanted for query in queries if (wanted := list(dict.fromkeys(words(query).split())))]
    if choices and len(choices[0]) > MAX_WORDS:
        raise RunreelError(f"A search takes at most {MAX_WORDS} different words; this has {len(choices[0])}.")
    every = list(dict.fromkeys(word for wanted in choices for word in wanted))
    longer = _longer_words(engine, [word for word in every if len(word) >= SHORTEST_STEM and word.isalpha()])
    tests = {}
    for number, word in enumerate(every):
        parameters[f"word{number}"] = [word, *[w for w in longer if w.startswith(word)][:MAX_ENDINGS]]
        tests[word] = f"hasAnyTokens(words, {{word{number}:Array(String)}})"
    either = " OR ".join(" AND ".join(tests[word] for word in wanted) for wanted in choices) or "0"
    found = f"project = {{project:String}} AND {readable} AND ({either})"
    return f"SELECT started_at, trace_id FROM run_texts WHERE {found}"


def _longer_words(engine: Engine, stems: list[str]) -> list[str]:
    """The indexed words that begin with one of `stems`, shortest first, so that вклад finds вкладу."""
    if not stems:
        return []
    begins = " OR ".join(f"startsWith(token, {{stem{number}:String}})" for number in range(len(stems)))
    sql = (
        f"SELECT DISTINCT token FROM mergeTreeTextIndex('{DATABASE}', 'run_texts', 'by_word') WHERE {begins} "
        f"ORDER BY length(token), token LIMIT {MAX_ENDINGS * MAX_WORDS}"
    )
    return [row.token for row in engine.recall(_Token, sql, **{f"stem{n}": s for n, s in enumerate(stems)})]

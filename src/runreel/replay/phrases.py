"""Counts, lists and long texts, as every report words them."""

from collections.abc import Iterable, Iterator, Sequence

MOST_LISTED = 10


def paragraphs(*sections: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map("\n".join, sections)))


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int = 8, between: str = ", ") -> str:
    return between.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def listed(entries: Sequence[Iterable[str]], indent: str = "") -> Iterator[str]:
    """The lines of the first entries, and how many more there are."""
    for entry in entries[:MOST_LISTED]:
        yield from entry
    if len(entries) > MOST_LISTED:
        yield f"{indent}and {len(entries) - MOST_LISTED:,} more"


def brief(text: str, width: int = 80) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def indented(text: str, width: int) -> str:
    return text.replace("\n", "\n" + " " * width)

"""Code that depends on the length of a text."""

import runreel


@runreel.tool
def file(summary: str) -> bool:
    return True


@runreel.run
def shorten(text: str, start: int | None, end: int | None) -> bool:
    return file("Summary: " + text[start:end])


@runreel.run
def measure(text: str) -> dict:
    return {"characters": len(text), "limit": 500}

"""Ended steps become masked spans here, and nowhere else."""

import functools
from typing import TYPE_CHECKING

from runreel.model import RunreelError, Span
from runreel.model import attributes as names
from runreel.sdk.export.encoded import masked_spans
from runreel.sdk.guard import warn_once
from runreel.sdk.pieces import join_collected
from runreel.sdk.recording import OpenRun, OpenStep

if TYPE_CHECKING:
    from runreel.masking import Masker


@functools.cache
def masker() -> "Masker":
    from runreel.masking import Masker

    return Masker.from_settings()


@functools.cache
def _key_check() -> str:
    from runreel.masking.key import key_check

    return key_check()


def prepare(run: OpenRun, steps: list[OpenStep]) -> list[Span]:
    """The steps' spans, masked. With rules that cannot be read, they keep no content at all."""
    from runreel.masking import Known
    from runreel.sdk import entropy, registry

    spans = join_collected([step.span() for step in steps])
    registry.attach(run, spans)
    try:
        mask = masker()
    except RunreelError as error:
        warn_once(f"Runreel records no content until its masking rules can be read. {error}")
        return [_without_content(span) for span in spans]
    run.known = run.known or Known()
    while run.personal:
        run.known.add(run.personal.pop())
    spans = masked_spans(mask, spans, run.known)
    for span in spans:
        if names.ENTRYPOINT in span.attributes:
            span.attributes = {**span.attributes, names.MASKING_CHECK: _key_check()}
    entropy.attach(run, spans)
    return spans


def _without_content(span: Span) -> Span:
    from runreel.masking import drop_content

    return drop_content(span, "the masking rules could not be read")

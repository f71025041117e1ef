"""What is left of a span when its content cannot be masked."""

import re

from msgspec.structs import replace

from runreel.masking.stand_ins import DROPPED
from runreel.model import Link, Span, attributes

_STRUCTURE = (
    attributes.KIND,
    attributes.RUN_ID,
    attributes.SOURCE,
    attributes.OUTCOME,
    attributes.ERROR_TYPE,
    attributes.COST,
    attributes.OPERATION,
    attributes.PROVIDER,
    attributes.TOOL_NAME,
    attributes.REQUESTED_MODEL,
    attributes.RESOLVED_MODEL,
    attributes.INPUT_TOKENS,
    attributes.OUTPUT_TOKENS,
    attributes.CACHE_READ_TOKENS,
    attributes.CACHE_WRITE_TOKENS,
    attributes.REASONING_TOKENS,
    attributes.TIER,
    *attributes.TOKENS_APART.values(),
)
_RESOURCE = (attributes.APP, attributes.RELEASE, attributes.ENVIRONMENT)
_IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z_.]{0,79}")


def drop_content(span: Span, reason: str) -> Span:
    """The span's place, timing, model and counts. Its name stays only if it is spelled like a function's."""
    kept = {name: span.attributes[name] for name in _STRUCTURE if name in span.attributes}
    return replace(
        span,
        name=span.name if _IDENTIFIER.fullmatch(span.name) else DROPPED,
        attributes={**kept, attributes.CONTENT_DROPPED: reason},
        status_message="",
        events=[],
        links=[Link(link.trace_id, link.span_id) for link in span.links],
        resource={name: span.resource[name] for name in _RESOURCE if name in span.resource},
    )

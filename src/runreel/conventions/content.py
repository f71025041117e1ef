"""Part a span into metadata and content, which is kept for less time and shown to fewer people.

Metadata is an allow-list, so an attribute that nobody foresaw is content. What another family says of
models, usage and tools among its content is copied to the metadata as an outline. `Content` is a stored
format: add fields with defaults, never change one.
"""

from msgspec import Struct
from msgspec.structs import replace

from runreel.conventions import evaluations
from runreel.conventions.facts import OUTLINE
from runreel.conventions.messages import read_messages
from runreel.conventions.readers import genai_older, outline, read_span
from runreel.conventions.signals import RESENT
from runreel.conventions.values import mapping
from runreel.model import Attributes, Event, Link, LogRecord, Span
from runreel.model import attributes as names

_METADATA = frozenset(
    {
        *(names.KIND, names.OUTPUT_TYPE, names.GENERATOR, names.LOSSY, names.INCOMPLETE, names.COST),
        *(names.ERROR_TYPE, names.CONTENT_DROPPED, names.SAMPLED_OUT, names.ENTRYPOINT, names.UTC_OFFSET),
        *(names.RUN_ID, names.SOURCE, names.FEATURE, names.REQUEST_ID, names.RETRY_OF, names.PARENT),
        *(names.REPLAY_OF, names.CONVERSATION_ID, names.USER_ID, names.OUTCOME, names.ITERATION_LIMIT),
        *(names.REPAIRS, names.TOOL_NAME, names.DATA_VERSION, names.DATA_AS_OF),
        *(names.INDEX, names.INDEX_REVISION, names.RANKING, names.RERANKER),
        *(names.OPERATION, names.PROVIDER, names.REQUESTED_MODEL, names.RESOLVED_MODEL, names.RESPONSE_ID),
        *(
            names.FINISH_REASONS,
            names.STREAMED,
            names.TTFT,
            names.PROMPTS,
            names.WIRE_FORMAT,
            names.HTTP_STATUS,
        ),
        *(names.INPUT_TOKENS, names.OUTPUT_TOKENS, names.CACHE_READ_TOKENS, names.CACHE_WRITE_TOKENS),
        *(names.TIER, *names.TOKENS_APART.values()),
        *(names.REASONING_TOKENS, "gen_ai.usage.cache_write.input_tokens"),
        *(
            "gen_ai.system",
            "gen_ai.agent.name",
            "gen_ai.tool.call.id",
            "gen_ai.tool.type",
            "gen_ai.output.type",
        ),
        *(evaluations.NAME, evaluations.VALUE, evaluations.LABEL, "gen_ai.usage.cost"),
        *evaluations.OWN.values(),
        *(names.ENVIRONMENT, names.RELEASE, RESENT),
        *(f"gen_ai.request.{name}" for name in ("temperature", "top_p", "top_k", "max_tokens", "seed")),
        *(
            "session.id",
            "server.address",
            "server.port",
            "http.request.method",
            "http.route",
            "exception.type",
        ),
    }
)
_RESOURCE_METADATA = (
    "service.",
    "deployment.",
    "telemetry.",
    "host.",
    "os.",
    "cloud.",
    "k8s.",
    "process.runtime.",
    "langfuse.environment",
    "langfuse.release",
)
_WITHHELD = {names.TOOL_REFUSED: "the reason is not kept"}
"""Free text whose presence is itself a fact about the step."""


class Content(Struct, omit_defaults=True):
    """All of a span that may hold a user's words. It equals `Content()` where there is none."""

    attributes: Attributes = {}
    status_message: str = ""
    events: list[Event] = []
    """Every event whole, if any of them has content; the same for `links`."""
    links: list[Link] = []
    resource: Attributes = {}


def split_content(span: Span) -> tuple[Span, Content]:
    kept, content = {}, Content(status_message=span.status_message)
    for name, value in span.attributes.items():
        if name in _METADATA:
            kept[name] = value
        else:
            content.attributes[name] = value
            if name in _WITHHELD:
                kept[name] = _WITHHELD[name]
    if (content.attributes or span.events) and (found := _outline(span)):
        kept[outline.NAME] = found
    # An event's name is often a log line, so only exceptions and scores stay.
    events = [
        Event(event.name, event.time_ns, {k: v for k, v in event.attributes.items() if k in _METADATA})
        for event in span.events
        if event.name in ("exception", evaluations.EVENT)
    ]
    links = [Link(link.trace_id, link.span_id) for link in span.links]
    if events != span.events:
        content.events = span.events
    if links != span.links:
        content.links = span.links
    resource = span.resource
    content.resource = {k: v for k, v in resource.items() if not k.startswith(_RESOURCE_METADATA)}
    if content.resource:
        resource = {k: v for k, v in resource.items() if k not in content.resource}
    return replace(
        span, attributes=kept, status_message="", events=events, links=links, resource=resource
    ), content


def join_content(span: Span, content: Content) -> Span:
    """Undo `split_content`."""
    attributes = span.attributes | content.attributes
    if outline.NAME not in content.attributes:
        attributes.pop(outline.NAME, None)
    return replace(
        span,
        attributes=attributes,
        status_message=content.status_message,
        events=content.events or span.events,
        links=content.links or span.links,
        resource=span.resource | content.resource if content.resource else span.resource,
    )


def without_content(span: Span) -> Span:
    return split_content(span)[0]


def log_outline(record: LogRecord) -> Attributes:
    """What to add to the metadata of a log record that loses its content: the tools that a model chose."""
    fields = mapping(record.body) | record.attributes
    if record.name == genai_older.CHOICE:
        replies = genai_older.choice_messages(fields)
    else:
        replies = read_messages(fields.get(names.OUTPUT_MESSAGES))
    chosen = [part.name for reply in replies for part in reply.parts if part.type == "tool_call"]
    return {outline.NAME: {outline.CHOSEN_TOOLS: chosen}} if chosen else {}


def _outline(span: Span) -> Attributes:
    attributes = span.attributes
    if names.KIND in attributes and outline.NAME not in attributes:
        reply = attributes.get(names.OUTPUT_MESSAGES)
        if not isinstance(reply, str) or '"tool_call"' not in reply:
            return {}
    return outline.write(read_span(span, (), OUTLINE))

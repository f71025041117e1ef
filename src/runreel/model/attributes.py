"""The span attributes that Runreel's SDK writes.

These names are a stored format: data folders and bundles hold them. Add names, never change one.
"JSON" means JSON text in a string attribute. A failed step has an error status, `error.type`, and
OpenTelemetry's `exception` event, whose `exception.type` is the class's dotted import path.
"""

# Resource
APP = "service.name"
RELEASE = "service.version"
ENVIRONMENT = "deployment.environment.name"
SCOPE = "runreel"

# Any step
KIND = "runreel.kind"  # a StepKind
INPUT = "runreel.input"  # JSON: arguments by name (run, retriever and other steps)
OUTPUT = "runreel.output"  # JSON: the return value (run and other steps)
OUTPUT_TYPE = "runreel.output.type"  # `module:class` of a result, or of its items, unless built in
OUTPUT_PIECES = "runreel.output.pieces"  # a generator of text: the lengths of the pieces that were joined
GENERATOR = "runreel.generator"  # true: the result was yielded, and is joined text or a list of the items
LOSSY = "runreel.lossy"  # "input" and/or "output": it held an object with no JSON form
INCOMPLETE = "runreel.incomplete"  # true: abandoned, cancelled, or still open at exit
COST = "runreel.cost"  # the step's own cost, in the project's currency
ERROR_TYPE = "error.type"
ERROR_ARGUMENTS = "runreel.error.arguments"  # JSON: the exception's `args`
ERROR_ATTRIBUTES = "runreel.error.attributes"  # JSON: the exception's public attributes, and their forms
INPUT_FORMS = "runreel.input.forms"  # JSON: where the input held tuples, sets, bytes and the like
OUTPUT_FORMS = "runreel.output.forms"  # JSON: the same for a result
MASKED = "runreel.masked"  # JSON: a list of Masked
MASKING_CHECK = "runreel.masking.check"  # on the entry step: tells the masking key from another
CONTENT_DROPPED = "runreel.content_dropped"  # why the step has no content
SAMPLED_OUT = "runreel.sampled_out"  # on the root, JSON: the run's Signals; the SDK sent no content

# The root step
RUN_ID = "runreel.run.id"
SOURCE = "runreel.run.source"  # a Source; absent means production
FEATURE = "runreel.run.feature"
REQUEST_ID = "runreel.run.request_id"
RETRY_OF = "runreel.run.retry_of"
PARENT = "runreel.run.parent"
REPLAY_OF = "runreel.run.replay_of"
CONVERSATION_ID = "gen_ai.conversation.id"
USER_ID = "user.id"
QUESTION = "runreel.run.question"  # absent: read it from the entry step's input
ANSWER = "runreel.run.answer"  # absent: read it from the entry step's output
OUTCOME = "runreel.run.outcome"
OUTCOME_REASON = "runreel.run.outcome_reason"
ITERATION_LIMIT = "runreel.run.iteration_limit"
REPAIRS = "runreel.run.repairs"  # times that the application had structured output repaired

# The entry step: the `@runreel.run` function. It is the root, or lies under a root that middleware started.
ENTRYPOINT = "runreel.entrypoint"  # `module:qualified.name`; a script's module is its file's stem
OWN_ENDING = "runreel.entrypoint.own_ending"  # the entry holds the ending that its function gave
UTC_OFFSET = "runreel.utc_offset"  # seconds east of UTC where the run was recorded
ZONE = "runreel.zone"  # that zone's abbreviation
DRAWS = "runreel.draws"  # JSON: the run's random draws, as lists by kind; null for one that was withheld
UNRECORDED_REQUESTS = "runreel.unrecorded.requests"  # `METHOD host` of those outside tools and retrievers
UNRECORDED_MODELS = "runreel.unrecorded.models"  # where each went: model calls that the SDK could not record

# Tool steps
TOOL_NAME = "gen_ai.tool.name"
TOOL_DESCRIPTION = "gen_ai.tool.description"
TOOL_PARAMETERS = "runreel.tool.parameters"  # JSON: the schema of its arguments
TOOL_ARGUMENTS = "gen_ai.tool.call.arguments"  # JSON: arguments by name, defaults applied
TOOL_RESULT = "gen_ai.tool.call.result"  # JSON; absent when the tool raised
TOOL_REFUSED = "runreel.tool.refused"  # the reason; the tool did not run
DATA_VERSION = "runreel.tool.data_version"
DATA_AS_OF = "runreel.tool.data_as_of"  # ISO 8601

# Retriever steps; the step's name is the retriever's
QUERY = "gen_ai.retrieval.query.text"
INDEX = "gen_ai.data_source.id"
DOCUMENTS = "gen_ai.retrieval.documents"  # JSON: the return value, usually a list of Document
CANDIDATES = "runreel.retrieval.candidates"  # JSON: a list of Document, in the order before reranking
INDEX_REVISION = "runreel.retrieval.revision"
FILTERS = "runreel.retrieval.filters"  # JSON
RANKING = "runreel.retrieval.ranking"
RERANKER = "runreel.retrieval.reranker"

# Model steps: one HTTP attempt each
OPERATION = "gen_ai.operation.name"
PROVIDER = "gen_ai.provider.name"
REQUESTED_MODEL = "gen_ai.request.model"
RESOLVED_MODEL = "gen_ai.response.model"
RESPONSE_ID = "gen_ai.response.id"
FINISH_REASONS = "gen_ai.response.finish_reasons"
STREAMED = "gen_ai.request.stream"
TTFT = "gen_ai.response.time_to_first_chunk"  # seconds until the first chunk with content
INPUT_MESSAGES = "gen_ai.input.messages"  # JSON: a list of Message, system instructions first
OUTPUT_MESSAGES = "gen_ai.output.messages"  # JSON: a list of Message
TOOL_DEFINITIONS = "gen_ai.tool.definitions"  # JSON: a list of ToolDefinition
INPUT_TOKENS = "gen_ai.usage.input_tokens"
OUTPUT_TOKENS = "gen_ai.usage.output_tokens"
CACHE_READ_TOKENS = "gen_ai.usage.cache_read.input_tokens"
CACHE_WRITE_TOKENS = "gen_ai.usage.cache_creation.input_tokens"
REASONING_TOKENS = "gen_ai.usage.reasoning.output_tokens"
TIER = "runreel.tier"  # the provider's service tier, such as priority, flex or batch
TOKENS_APART = {  # parts of the counts above that may have rates of their own
    kind: f"runreel.usage.{kind}_tokens"
    for kind in (
        *("input_audio", "output_audio", "cache_audio_read"),
        *("input_image", "output_image", "cache_image_read", "cache_write_1h"),
    )
}
PARAMETERS = "runreel.request.parameters"  # JSON: all that was sent but model, messages and tools
PROMPTS = "runreel.prompts"  # JSON: a list of PromptVersion, without templates
PROMPT_TEMPLATES = "runreel.prompt_templates"  # JSON: template text by SHA-256
FETCHED_PROMPTS = "runreel.fetched_prompts"  # JSON, on the entry step: what the registry gave, for replay
ROUTE_REASON = "runreel.route.reason"
WIRE_FORMAT = "runreel.http.format"  # the name of a format in `runreel.wire`
URL = "url.full"  # without credentials or query
HTTP_STATUS = "http.response.status_code"
REQUEST_BODY = "runreel.http.request"  # JSON: the body as sent
REQUEST_HEADERS = "runreel.http.request_headers"  # JSON: allow-listed headers only
RESPONSE_BODY = "runreel.http.response"  # the body of a reply that was not streamed
RESPONSE_EVENTS = "runreel.http.response_events"  # JSON: a stream, with split text joined again
RESPONSE_HEADERS = "runreel.http.response_headers"  # JSON: allow-listed headers only

# The root step of a replay
REPLAY_MODE = "runreel.replay.mode"  # offline, exact or diagnostic
REPLAY_EDITS = "runreel.replay.edits"  # a list of the what-if edits, in words

"""The `runreel.*` attributes, with which our SDK adds to the GenAI conventions."""

from typing import get_args

from runreel.conventions.facts import FULL, OUTLINE, Facts
from runreel.conventions.readers import genai
from runreel.conventions.values import amount, flag, mapping, parsed, sequence, structs, text
from runreel.model import Attributes, Masked, ModelCall, PromptVersion, Retrieval, ToolCall
from runreel.model import attributes as names
from runreel.model.run import StepKind
from runreel.wire.values import count

_KINDS = get_args(StepKind)
_ABOUT_RUN = {
    names.RUN_ID: "run_id",
    names.SOURCE: "source",
    names.FEATURE: "feature",
    names.REQUEST_ID: "request_id",
    names.RETRY_OF: "retry_of",
    names.PARENT: "parent",
    names.REPLAY_OF: "replay_of",
    names.QUESTION: "question",
    names.ANSWER: "answer",
    names.OUTCOME: "outcome",
    names.OUTCOME_REASON: "outcome_reason",
}
_OF_ANY_STEP = (
    *(names.GENERATOR, names.ENTRYPOINT, names.INCOMPLETE, names.COST),
    *(names.ITERATION_LIMIT, names.REPAIRS, names.CONTENT_DROPPED),
)
_PREFIXED = frozenset(name for name in vars(names).values() if str(name).startswith("runreel."))


def read_step(facts: Facts) -> None:
    """A step of our SDK, whose values are in no envelope."""
    get = facts.attributes.get
    kind = get(names.KIND, "")
    facts.by_sdk = kind in _KINDS
    genai.read_as(facts, kind if facts.by_sdk else genai.kind_of(facts.attributes))
    if facts.tool and facts.detail != OUTLINE:
        facts.tool.arguments = parsed(get(names.TOOL_ARGUMENTS))
        facts.tool.result = parsed(get(names.TOOL_RESULT))


def read(facts: Facts) -> None:
    """Any library's span may carry these, so that an application in another language can state them."""
    attributes = facts.attributes
    if not (present := _PREFIXED.intersection(attributes)):
        return
    get = attributes.get
    for name in present:
        if name in _ABOUT_RUN and (value := text(attributes[name])):
            facts.about_run[_ABOUT_RUN[name]] = value
    facts.input, facts.output = get(names.INPUT, facts.input), get(names.OUTPUT, facts.output)
    if not present.isdisjoint(_OF_ANY_STEP):
        _add_to_step(facts)
    if names.MASKED in attributes and facts.detail == FULL:
        facts.masked = structs(attributes[names.MASKED], Masked)
    if names.LOSSY in attributes:
        said = " ".join(filter(None, map(text, sequence(attributes[names.LOSSY]))))
        facts.lossy = [side for side in ("input", "output") if side in said]
    if facts.model:
        facts.model.incomplete = facts.incomplete
        facts.request_recorded = bool(get(names.REQUEST_BODY))
        _add_to_model_call(facts.model, attributes)
    elif facts.tool:
        facts.tool.cost = facts.cost
        _add_to_tool_call(facts.tool, attributes)
    elif facts.retrieval:
        facts.candidates = get(names.CANDIDATES)
        _add_to_retrieval(facts.retrieval, attributes)


def _add_to_step(facts: Facts) -> None:
    get = facts.attributes.get
    facts.yielded = flag(get(names.GENERATOR))
    facts.entrypoint = text(get(names.ENTRYPOINT))
    facts.incomplete = flag(get(names.INCOMPLETE))
    facts.cost = amount(get(names.COST, facts.cost))
    facts.iteration_limit = count(get(names.ITERATION_LIMIT))
    facts.repairs = count(get(names.REPAIRS))
    facts.content_dropped = text(get(names.CONTENT_DROPPED))


def _add_to_model_call(call: ModelCall, attributes: Attributes) -> None:
    call.route_reason = text(attributes.get(names.ROUTE_REASON))
    if names.PARAMETERS in attributes:
        call.parameters = mapping(attributes[names.PARAMETERS])
    if names.PROMPTS in attributes:
        call.prompts = structs(attributes[names.PROMPTS], PromptVersion)
        templates = mapping(attributes.get(names.PROMPT_TEMPLATES))
        for prompt in call.prompts:
            prompt.template = text(templates.get(prompt.sha256 or "")) or prompt.template


def _add_to_tool_call(call: ToolCall, attributes: Attributes) -> None:
    call.refused = text(attributes.get(names.TOOL_REFUSED))
    call.data_version = text(attributes.get(names.DATA_VERSION))
    call.data_as_of = text(attributes.get(names.DATA_AS_OF))


def _add_to_retrieval(retrieval: Retrieval, attributes: Attributes) -> None:
    retrieval.revision = text(attributes.get(names.INDEX_REVISION))
    retrieval.filters = parsed(attributes.get(names.FILTERS))
    retrieval.ranking = text(attributes.get(names.RANKING))
    retrieval.reranker = text(attributes.get(names.RERANKER))

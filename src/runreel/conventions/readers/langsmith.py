"""LangSmith's OpenTelemetry export. Its `gen_ai.prompt` and `gen_ai.completion` are any step's values."""

from runreel.conventions.bodies import add_usage
from runreel.conventions.facts import Facts
from runreel.conventions.readers import genai, general
from runreel.conventions.values import flag, text
from runreel.model.run import StepKind

_KIND, _METADATA = "langsmith.span.kind", "langsmith.metadata."
_KINDS: dict[str, StepKind] = {"llm": "model", "embedding": "model", "tool": "tool", "retriever": "retriever"}
_PARAMETERS = ("temperature", "max_tokens", "stop")

MARKS = (_KIND,)
SCOPES = ()


def read(facts: Facts) -> None:
    get = facts.attributes.get
    genai.read_as(facts, _KINDS.get(str(get(_KIND)).lower(), "other"))
    metadata = {key[len(_METADATA) :]: v for key, v in facts.attributes.items() if key.startswith(_METADATA)}
    general.read_metadata(facts, metadata)
    if call := facts.model:
        call.provider = text(metadata.get("ls_provider")) or call.provider
        add_usage(call, metadata.get("usage_metadata"))
        call.streamed = (
            call.streamed or flag(metadata.get("stream")) or flag(get("langsmith.request.streaming"))
        )
        call.parameters |= {name: metadata[f"ls_{name}"] for name in _PARAMETERS if f"ls_{name}" in metadata}
        genai.add_prompt(call, metadata.get("lc_hub_repo"), metadata.get("lc_hub_commit_hash"))
    else:
        genai.add_values(facts, get("gen_ai.prompt"), get("gen_ai.completion"))

"""Tiers and tokens with rates of their own. The catalog's own arithmetic is the reference."""

import json
from datetime import UTC, datetime

import genai_prices
import pytest
from msgspec.structs import replace

from runreel.conventions import ModelPrice, Pricing, build_run
from runreel.conventions.content import without_content
from runreel.model import Span
from runreel.wire.description import describe
from runreel.wire.exchange import Exchange
from runreel.wire.registry import detect

NOW = datetime(2026, 12, 20, tzinfo=UTC)
COUNTS = {"input_tokens": 2000, "output_tokens": 100}
GENAI = {f"gen_ai.usage.{name}": value for name, value in COUNTS.items()}
OPENAI = {"prompt_tokens": 2000, "completion_tokens": 100}
AUDIO = {"input_audio_tokens": 700, "output_audio_tokens": 60}
OPENAI_AUDIO = OPENAI | {
    "prompt_tokens_details": {"audio_tokens": 700},
    "completion_tokens_details": {"audio_tokens": 60},
}
HOUR = {"cache_write_tokens": 300, "cache_write_1h_tokens": 200}
LIFETIMES = {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200}
ANTHROPIC = {"input_tokens": 1700, "output_tokens": 100, "cache_creation_input_tokens": 300}


def call(model, attributes, scope="app"):
    start = int(NOW.timestamp()) * 10**9
    attributes = {"gen_ai.request.model": model} | {
        name: json.dumps(value) if isinstance(value, dict) else value for name, value in attributes.items()
    }
    return replace(
        Span("ab" * 16, "1" * 16, None, "chat", start, start + 9), attributes=attributes, scope=scope
    )


def listed(model, context=None, **tokens):
    usage = genai_prices.Usage(**COUNTS | tokens)
    found = genai_prices.calc_price(usage, model, genai_request_timestamp=NOW, price_context=context)
    return pytest.approx(float(found.total_price))


def costs(span):
    return {build_run([one]).cost.total for one in (span, without_content(span))}


def gemini(**lists):
    listed = {name: [{"modality": m, "tokenCount": n}] for name, (m, n) in lists.items()}
    return {"promptTokenCount": 2000, "candidatesTokenCount": 100} | listed


@pytest.mark.parametrize(
    ("model", "reply", "context", "tokens"),
    [
        ("gpt-5", {"service_tier": "priority", "usage": OPENAI}, {"service_tier": "priority"}, {}),
        ("gpt-5", {"service_tier": "flex", "usage": OPENAI}, {"service_tier": "flex"}, {}),
        ("gpt-audio", {"usage": OPENAI_AUDIO}, None, AUDIO),
        ("claude-haiku-4-5", {"usage": ANTHROPIC | {"cache_creation": LIFETIMES}}, None, HOUR),
        ("claude-haiku-4-5", {"usage": COUNTS | {"service_tier": "batch"}}, {"processing": "batch"}, {}),
        (
            "gemini-2.5-flash-image",
            {"usageMetadata": gemini(candidatesTokensDetails=("IMAGE", 60))},
            None,
            {"output_image_tokens": 60},
        ),
        (
            "gemini-2.0-flash",
            {
                "usageMetadata": gemini(promptTokensDetails=("AUDIO", 700), cacheTokensDetails=("AUDIO", 200))
                | {"cachedContentTokenCount": 500}
            },
            None,
            {"input_audio_tokens": 700, "cache_read_tokens": 500, "cache_audio_read_tokens": 200},
        ),
    ],
)
def test_a_reply_says_how_it_is_billed_to_our_sdk_and_to_other_libraries(model, reply, context, tokens):
    path = {"gpt": "chat/completions", "cla": "messages", "gem": f"models/{model}:generateContent"}[model[:3]]
    url = f"http://127.0.0.1/v1/{path}"
    exchange = Exchange(url=url, request_body=b"{}", status=200, chunks=[(0.1, json.dumps(reply).encode())])
    ours = describe(detect("POST", url), exchange).attributes | {"runreel.kind": "model"}
    theirs = {"openinference.span.kind": "LLM", "output.value": reply | {"candidates": []}}
    expected = listed(model, context, **tokens)
    assert [*costs(call(model, ours)), *costs(call(model, theirs))] == [expected, expected]
    assert expected != listed(model).expected


@pytest.mark.parametrize(
    ("model", "attributes", "context", "tokens"),
    [
        ("gpt-5", GENAI | {"openai.request.service_tier": "flex"}, {"service_tier": "flex"}, {}),
        ("gpt-5", GENAI | {"runreel.tier": "batch"}, {"processing": "batch"}, {}),
        (
            "gpt-5",
            GENAI | {"openai.request.service_tier": "priority", "openai.response.service_tier": "default"},
            None,
            {},
        ),
        ("gpt-audio", GENAI | {"gen_ai.usage.audio.input_tokens": 700}, None, {"input_audio_tokens": 700}),
        ("gpt-audio", GENAI | {"gen_ai.usage.audio.input_tokens": 9000}, None, {"input_audio_tokens": 2000}),
        (
            "gpt-5",
            {
                "langsmith.span.kind": "llm",
                "langsmith.metadata.usage_metadata": COUNTS
                | {"input_token_details": {"priority": 1100, "priority_cache_read": 900}},
            },
            {"service_tier": "priority"},
            {"cache_read_tokens": 900},
        ),
        (
            "claude-haiku-4-5",
            {
                "langsmith.span.kind": "llm",
                "langsmith.metadata.usage_metadata": COUNTS
                | {"input_token_details": LIFETIMES | {"cache_creation": 0}},
            },
            None,
            HOUR,
        ),
        (
            "gpt-audio",
            {
                "langfuse.observation.type": "generation",
                "langfuse.observation.usage_details": {"input": 1300, "input_audio": 700}
                | {"output": 40, "output_audio": 60},
            },
            None,
            AUDIO,
        ),
    ],
)
def test_each_familys_names_are_read(model, attributes, context, tokens):
    assert [*costs(call(model, attributes))] == [listed(model, context, **tokens)]


def test_rates_apart_are_converted_and_own_prices_have_none():
    span = call("gpt-audio", GENAI | {"gen_ai.usage.audio.input_tokens": 700})
    [converted] = build_run([span], pricing=Pricing(currency="KZT", per_usd=500)).model_calls
    assert converted.price.apart == {"input_audio": 32 * 500}
    assert converted.cost / 500 == listed("gpt-audio", input_audio_tokens=700)
    assert build_run([span], pricing=Pricing(models={"*": ModelPrice(1, 1)})).cost.total == 0.0021


def test_an_embedding_is_priced_from_its_reply_without_a_provider():
    reply = {"data": [], "usage": {"prompt_tokens": 8}}
    span = call("text-embedding-3-small", {"mlflow.spanType": '"EMBEDDING"', "mlflow.spanOutputs": reply})
    assert costs(span) == {8 * 0.02e-6}


def test_litellms_unanswered_raw_embedding_is_no_second_call():
    outer = call("text-embedding-3-small", GENAI | {"llm.request.type": "embedding"}, "litellm")
    raw = replace(outer, span_id="2" * 16, parent_span_id=outer.span_id, name="raw_gen_ai_request")
    raw.attributes = {"llm.openai.model": "text-embedding-3-small", "llm.openai.input": "['rate']"}
    run = build_run([outer, raw])
    assert [(one.operation, one.usage.input_tokens) for one in run.model_calls] == [("embeddings", 2000)]
    assert run.question is None

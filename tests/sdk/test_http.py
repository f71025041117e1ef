import gc
import json
import urllib.error
import urllib.request

import aiohttp
import httpx
import openai
import pytest

import runreel
from tests.support.provider import Answer

ASK = {"model": "gpt-4o-mini", "messages": [{"role": "user", "content": "Ставка?"}]}
TEXT = "Ставка 14.5% годовых."
CALLS = {
    "chat": lambda p: p.openai().chat.completions.create(**ASK),
    "chat stream": lambda p: list(
        p.openai().chat.completions.create(**ASK, stream=True, stream_options={"include_usage": True})
    ),
    "responses": lambda p: p.openai().responses.create(model=ASK["model"], input="Ставка?"),
    "responses stream": lambda p: list(
        p.openai().responses.create(model=ASK["model"], input="Ставка?", stream=True)
    ),
    "anthropic": lambda p: p.anthropic().messages.create(**ASK, max_tokens=9),
    "anthropic stream": lambda p: list(p.anthropic().messages.create(**ASK, max_tokens=9, stream=True)),
    "gemini": lambda p: (
        (c := p.gemini()).models.generate_content(model=ASK["model"], contents="Ставка?") or c
    ),
    "gemini stream": lambda p: list(
        (_client := p.gemini()).models.generate_content_stream(model=ASK["model"], contents="Ставка?")
    ),
    "plain httpx": lambda p: httpx.post(f"{p.url}/v1/chat/completions?key=test-key", json=ASK),
}


def assert_recorded(recorded, streamed):
    (call,) = recorded.run.model_calls
    assert (call.requested_model, call.resolved_model) == ("gpt-4o-mini", "resolved-1")
    assert (call.messages[-1].text, call.output[0].text) == ("Ставка?", TEXT)
    assert (call.usage.input_tokens, call.usage.output_tokens, call.finish_reason) == (12, 7, "stop")
    assert (call.streamed, call.incomplete, call.error) == (streamed, False, None)
    assert not streamed or call.ttft_ms > 0
    assert "test-key" not in recorded.text


@pytest.mark.parametrize("gzip", [False, True])
@pytest.mark.parametrize("name", CALLS)
def test_model_call_is_recorded_with_no_change_to_the_caller(recorded, provider, name, gzip):
    provider.queue(Answer(text=TEXT, usage=(12, 7), model="resolved-1", gzip=gzip))
    with recorded:
        CALLS[name](provider)
    assert_recorded(recorded, "stream" in name)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize("client", ["openai", "gemini"])
async def test_async_clients_are_recorded(recorded, provider, client, streamed):
    provider.queue(Answer(text=TEXT, usage=(12, 7), model="resolved-1"))
    with recorded:
        if client == "openai":
            extra = {"stream": True, "stream_options": {"include_usage": True}} if streamed else {}
            async with openai.AsyncOpenAI(base_url=provider.url, api_key="test-key") as sdk:
                reply = await sdk.chat.completions.create(**ASK, **extra)
                assert not streamed or [chunk async for chunk in reply]
        else:
            async with (_client := provider.gemini()).aio as sdk:
                generate = sdk.models.generate_content_stream if streamed else sdk.models.generate_content
                reply = await generate(model=ASK["model"], contents="Ставка?")
                assert not streamed or [chunk async for chunk in reply]
    assert_recorded(recorded, streamed)


async def test_aiohttp_used_directly(recorded, provider):
    provider.queue(Answer(text=TEXT, usage=(12, 7), model="resolved-1"))
    with recorded:
        async with (
            aiohttp.ClientSession(provider.url) as session,
            session.post("/v1/chat/completions", json=ASK) as r,
        ):
            assert (await r.json())["model"] == "resolved-1"
    assert_recorded(recorded, False)


def test_request_is_kept_as_sent(recorded, provider):
    with recorded:
        provider.openai().chat.completions.create(
            **ASK, seed=7, response_format={"type": "json_object"}, extra_body={"top_k": 3}
        )
    assert recorded.run.model_calls[0].parameters == {
        "seed": 7,
        "response_format": {"type": "json_object"},
        "top_k": 3,
    }
    assert json.loads(recorded.spans[0].attributes["runreel.http.request"]) == provider.requests[0].json


def test_retries_and_fallbacks_show_in_order(recorded, provider):
    provider.queue(Answer(status=429, headers={"retry-after-ms": "1"}), Answer(cut_after=0), Answer())
    with recorded, runreel.start_run():
        with pytest.raises(openai.APIConnectionError):
            provider.openai(max_retries=1).chat.completions.create(**ASK)
        with runreel.route("the first provider is down"):
            provider.anthropic().messages.create(**ASK | {"model": "claude-haiku-4-5"}, max_tokens=9)
    assert [(c.attempt, c.http_status, bool(c.error), c.route_reason) for c in recorded.run.model_calls] == [
        ("first", 429, True, None),
        ("retry", None, True, None),
        ("fallback", 200, False, "the first provider is down"),
    ]


@pytest.mark.parametrize("how", ["closed", "dropped"])
def test_abandoned_stream_ends_its_span(recorded, provider, how):
    provider.queue(Answer(text="abcd" * 50, piece_delay=0.02))
    with recorded, runreel.start_run():
        stream = provider.openai().chat.completions.create(**ASK, stream=True)
        while not next(stream).choices[0].delta.content:
            pass
        stream.close() if how == "closed" else None
        del stream
        gc.collect()
    root, step = recorded.spans
    (call,) = recorded.run.model_calls
    assert step.end_ns < root.end_ns
    assert call.incomplete
    assert 4 <= len(call.output[0].text) < 200


def test_keys_and_split_values_are_never_kept(recorded, provider):
    provider.queue(Answer(text="Write to aigerim.s@example.com", headers={"Set-Cookie": "session=crumbs"}))
    headers = {"COOKIE": "a=crumbs", "X-Api-KEY": "crumbs"}
    with recorded:
        list(provider.openai().chat.completions.create(**ASK, stream=True, extra_headers=headers))
    assert "crumbs" not in recorded.text
    assert "erim" not in recorded.text


def test_other_requests_are_left_alone(recorded, provider):
    with recorded:
        httpx.post(f"{provider.url}/orders", json={})
        httpx.post(f"{provider.url}/v1/messages", json={"to": "a customer", "text": "An SMS"})
    assert recorded.spans == []


def test_missing_private_method_is_reported_loudly(script):
    done = script("""
        import httpx, runreel
        del httpx.Client._send_single_request
        runreel.init()
    """)
    assert "NOT recorded" in done.stderr


@pytest.mark.parametrize(
    "keep",
    [
        list,
        lambda chunks: [chunk.choices[0].delta.content for chunk in chunks if chunk.choices],
        lambda chunks: {"ids": ["a", "b"], "pieces": [c.choices[0].delta for c in chunks if c.choices]},
    ],
)
def test_stream_that_is_returned_as_a_list_of_pieces_is_masked_whole(recorded, provider, keep):
    provider.queue(Answer(text="Write to zqzqzqzqzqzq@mail.kz today."))
    with recorded:
        runreel.run(lambda: keep(provider.openai().chat.completions.create(**ASK, stream=True)))()
    assert "zqzq" not in recorded.text
    assert "@masked.example.com today." in str(recorded.run.output)


def test_a_refusal_that_is_never_read_ends_before_the_fallback_that_follows_it(recorded, provider):
    def post(model):
        body = json.dumps({"model": model, "messages": [{"role": "user", "content": "Hi"}]}).encode()
        return urllib.request.urlopen(f"{provider.url}/v1/chat/completions", body).read()

    provider.queue(Answer(status=503))
    with recorded, runreel.start_run():
        try:
            post("large")
        except urllib.error.HTTPError:
            post("small")
    assert [call.attempt for call in recorded.run.model_calls] == ["first", "fallback"]

"""One question, put to each provider's own package in each of its ways."""

import asyncio
import os

import anthropic
import openai
from google import genai

import runreel

URL = os.environ["PROVIDER_URL"]
SYSTEM = runreel.Prompt("support", "Отвечай кратко. Our line is +7 727 244 30 30, or help@halyk-deposit.kz.")


def messages(question):
    return [{"role": "user", "content": f"{SYSTEM.render()}\n{question}"}]


def gemini(**options):
    return genai.Client(vertexai=False, http_options={"base_url": URL, **options})


@runreel.run
def chat(question, stream=False):
    reply = openai.OpenAI(base_url=URL).chat.completions.create(
        model="gpt-4o-mini", messages=messages(question), stream=stream
    )
    if stream:
        return "".join(chunk.choices[0].delta.content or "" for chunk in reply if chunk.choices)
    return reply.choices[0].message.content


@runreel.run
async def chat_async(question, stream=False):
    async with openai.AsyncOpenAI(base_url=URL) as client:
        reply = await client.chat.completions.create(
            model="gpt-4o-mini", messages=messages(question), stream=stream
        )
        if stream:
            return "".join([chunk.choices[0].delta.content or "" async for chunk in reply if chunk.choices])
        return reply.choices[0].message.content


@runreel.run
def responses(question, stream=False):
    client = openai.OpenAI(base_url=URL)
    if stream:
        with client.responses.stream(model="gpt-4o-mini", input=messages(question)) as events:
            return "".join(event.delta for event in events if event.type == "response.output_text.delta")
    return client.responses.create(model="gpt-4o-mini", input=messages(question)).output_text


@runreel.run
async def responses_async(question, stream=False):
    async with openai.AsyncOpenAI(base_url=URL) as client:
        reply = await client.responses.create(model="gpt-4o-mini", input=messages(question), stream=stream)
        if stream:
            return "".join(
                [event.delta async for event in reply if event.type == "response.output_text.delta"]
            )
        return reply.output_text


@runreel.run
def claude(question, stream=False):
    client, request = anthropic.Anthropic(base_url=URL), {"model": "claude-haiku-4-5", "max_tokens": 99}
    if stream:
        with client.messages.stream(messages=messages(question), **request) as events:
            return "".join(events.text_stream)
    return client.messages.create(messages=messages(question), **request).content[0].text


@runreel.run
async def claude_async(question, stream=False):
    request = {"model": "claude-haiku-4-5", "max_tokens": 99, "messages": messages(question)}
    async with anthropic.AsyncAnthropic(base_url=URL) as client:
        if stream:
            async with client.messages.stream(**request) as events:
                return "".join([text async for text in events.text_stream])
        return (await client.messages.create(**request)).content[0].text


@runreel.run
def google(question, stream=False, **options):
    request = {"model": "gemini-2.5-flash", "contents": messages(question)[0]["content"]}
    with gemini(**options) as client:
        if stream:
            return "".join(chunk.text or "" for chunk in client.models.generate_content_stream(**request))
        return client.models.generate_content(**request).text


@runreel.run
async def google_async(question, stream=False):
    request = {"model": "gemini-2.5-flash", "contents": messages(question)[0]["content"]}
    async with gemini().aio as client:
        if stream:
            return "".join(
                [c.text or "" async for c in await client.models.generate_content_stream(**request)]
            )
        return (await client.models.generate_content(**request)).text


@runreel.run
def with_fallback(question, timeout):
    client = openai.OpenAI(base_url=URL, timeout=timeout, max_retries=1)
    try:
        return client.chat.completions.create(model="gpt-4o", messages=messages(question)).id
    except openai.APIConnectionError as error:
        with runreel.route("the first model gave no reply"):
            return f"{type(error).__name__}: {claude(question)}"


@runreel.run
async def with_deadline(question):
    async with openai.AsyncOpenAI(base_url=URL) as client:
        try:
            async with asyncio.timeout(0.3):
                await client.chat.completions.create(model="gpt-4o", messages=messages(question))
        except TimeoutError:
            return "too slow"
    return "in time"

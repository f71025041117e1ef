"""One provider sorts the question, and another answers it."""

import anthropic
import openai

import runreel


@runreel.run
def answer(question):
    messages = [{"role": "user", "content": question}]
    anthropic.Anthropic().messages.create(model="claude-haiku-4-5", max_tokens=9, messages=messages)
    return (
        openai.OpenAI().chat.completions.create(model="gpt-4o", messages=messages).choices[0].message.content
    )

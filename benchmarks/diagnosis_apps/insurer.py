"""An insurer's assistant on a local OpenAI-compatible server: clauses in tags, inside the user's message."""

import json

import runreel
from diagnosis_apps.script import Stage

TOP_K = 4
FILTERED = "another line of business"
OUTDATED = {
    "expired": {"effective_to": "31.12.2025"},
    "superseded": {"state": "withdrawn"},
    "older_edition": {"edition": 2},
}
ERROR_REPLIES = [{"ok": False, "reason": "policy service timed out"}, "HTTP 502 Bad Gateway"]
PROMPTS = [
    runreel.Prompt("insurer", f"You are the assistant of Tarbagatai Insurance. {manner}")
    for manner in (
        "Answer from the clauses and name the one you used.",
        "Avoid anything that sounds like advice.",
    )
]
TOOLS = {
    "claim_status": ("Where a claim stands and what will be paid", "claim"),
    "policy_details": ("Dates, premium and instalments of a policy", "policy"),
    "quote": ("The price of a travel policy", "days"),
    "call_tow_truck": ("Send a tow truck", "address"),
}


def wire(reply, number, changed):
    message, finish = {"role": "assistant", "content": reply.text}, "length" if reply.cut else "stop"
    if reply.call:
        function = {"name": reply.call[0], "arguments": json.dumps(reply.call[1])}
        message["tool_calls"] = [{"id": f"t{number}", "type": "function", "function": function}]
        finish = "tool_calls"
    return {
        "object": "chat.completion",
        "model": "qwen3-32b-awq" if changed else "qwen3-32b",
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 900, "completion_tokens": 60},
    }


stage = Stage(wire)


def say(text, source=None):
    return f"{text} (source: {source})" if source else text


def garble(text, rng):
    return rng.choice([f"<think>The user asks about cover.</think>{text}", f"{text}<|im_end|>", ""])


def invented_id(rng):
    return f"CL-{rng.randrange(20, 40)}.{rng.randrange(1, 9)}"


@runreel.retriever(index="wordings")
def clauses(query: str) -> list[runreel.Document]:
    runreel.current_step().set(candidates=stage.script.candidates)
    return [document for document in stage.script.candidates if not document.excluded][:TOP_K]


def declare(name, description, parameter):
    schema = {"type": "object", "properties": {parameter: {}}}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


@runreel.run(feature="insurer")
def answer(question: str, history: list[dict[str, str]]) -> str:
    found = stage.script.fitted(clauses(question))
    context = "\n".join(f'<clause id="{name}">{text}</clause>' for name, text in found)
    messages = [
        {"role": "system", "content": PROMPTS[stage.script.prompt_edited].render()},
        *history,
        {"role": "user", "content": f"{context}\n\n{question}"},
    ]
    tools = [declare(name, *rest) for name, rest in TOOLS.items()]
    while True:
        request = {"model": "qwen3", "messages": messages, "tools": tools}
        response = stage.http.post("http://127.0.0.1/v1/chat/completions", json=request)
        if response.is_error:
            continue
        message = response.json()["choices"][0]["message"]
        if "tool_calls" not in message:
            return message["content"]
        call = message["tool_calls"][0]
        try:
            result = stage.call(call["function"]["name"], json.loads(call["function"]["arguments"]))
        except Exception as error:
            result = {"failure": repr(error)}
        content = json.dumps(result, ensure_ascii=False)
        messages += [message, {"role": "tool", "tool_call_id": call["id"], "content": content}]

"""Scripts for healthy runs, and the faults that are injected into them."""

import re
from datetime import UTC, datetime, timedelta

from diagnosis_apps.script import Reply, Script
from runreel import Document

FAULTS = {
    "retrieval_missing": ["cut", "filtered", "truncated", "over_budget"],
    "retrieval_wrong": ["expired", "superseded", "older_edition"],
    "tool_failure": ["raised", "error_reply", "stale", "invented_argument", "not_called"],
    "generation_ungrounded": ["number", "tool_number", "citation"],
    "policy_failure": ["cut_off", "format", "prompt", "model"],
}
CAUSE = {fault: cause for cause, faults in FAULTS.items() for fault in faults}
CAUSE["slip"] = "generation_ungrounded"
HEALTHY = [
    *("plain", "spare_truncated", "spare_filtered", "old_left_out", "follow_up", "model_retry"),
    *("tool", "tool_retry", "tool_follow_up", "small_talk", "out_of_scope"),
]
WITH_TOOL = {*FAULTS["tool_failure"], "tool_number", "tool", "tool_retry", "tool_follow_up"}


def day(days_ago):
    return (datetime.now(UTC) - timedelta(days=days_ago)).date().isoformat()


def document(topic):
    text = f"{topic.lead} {topic.fact}"
    return Document(id=topic.id, text=text, metadata={"updated_at": day(40 + len(text))})


def write(app, kind, rng):
    """The script of one run of `app` that has the fault, or is healthy in the way, that `kind` names."""
    if kind in ("small_talk", "out_of_scope"):
        language, question, answer = rng.choice(app.SMALL_TALK if kind == "small_talk" else app.OUT_OF_SCOPE)
        script = Script(question, language, candidates=others(app, language, None, rng))
        script.replies = [Reply(app.say(answer))]
    elif kind == "slip":
        script = slipped(app, rng)
    else:
        script = (tool_script if kind in WITH_TOOL else document_script)(app, kind, rng)
    for place, candidate in enumerate(script.candidates):
        candidate.score = round(0.86 - 0.07 * place - rng.random() * 0.05, 3)
    return script


def slipped(app, rng):
    """A healthy run whose answer has several figures, with the first digit of one of them changed."""
    while True:
        script = write(app, rng.choice(["plain", "follow_up", "tool"]), rng)
        reply = script.replies[-1]
        figures = list(re.finditer(r"(?<![\w.,:/\[-])(?<!\d )[1-9](?=\d|%|[ ,.]\d)", reply.text))
        if len(figures) > 1:
            at = rng.choice(figures).start()
            digit = rng.choice("123456789".replace(reply.text[at], ""))
            reply.text = reply.text[:at] + digit + reply.text[at + 1 :]
            return script


def others(app, language, topic, rng):
    rest = [other for other in app.TOPICS if other is not topic]
    rest.sort(key=lambda other: (other.language != language, rng.random()))
    return [document(other) for other in rest[: app.TOP_K + 2]]


def document_script(app, kind, rng):
    topic = rng.choice(app.TOPICS)
    needed, rest = document(topic), others(app, topic.language, topic, rng)
    script = Script(rng.choice(topic.questions), topic.language, candidates=list(rest))
    answer, cites = rng.choice(topic.answers), rng.choice([topic.id, topic.id, None])
    refusal = rng.choice(app.REFUSALS[topic.language])
    old = Document(id=f"{topic.id}-a", text=f"{topic.lead} {topic.old_fact}")
    script.candidates.insert(app.TOP_K + rng.randrange(2) if kind == "cut" else rng.randrange(2), needed)
    if CAUSE.get(kind) == "retrieval_missing":
        answer, cites = rng.choice([refusal, topic.guess]), None
    match kind:
        case "filtered":
            needed.excluded = app.FILTERED
        case "truncated":
            script.shortened[needed.id] = len(topic.lead) - rng.randrange(12)
        case "over_budget":
            script.shortened[needed.id] = 0
        case "expired" | "superseded" | "older_edition":
            old.metadata = {"updated_at": day(700)} | app.OUTDATED[kind]
            script.candidates[script.candidates.index(needed)] = old
            if kind == "older_edition":
                script.candidates.append(needed)
            answer, cites = topic.old_answer, cites and old.id
        case "number":
            answer = topic.guess
        case "citation":
            cites = app.invented_id(rng)
        case "prompt" | "model":
            script.prompt_edited, script.model_changed = kind == "prompt", kind == "model"
            answer, cites = rng.choice([refusal, app.EVASIONS[topic.language]]), None
        case "spare_truncated":
            script.shortened[rest[0].id] = len(rest[0].text) // 2
        case "spare_filtered":
            rest[0].excluded = app.FILTERED
        case "old_left_out":
            old.metadata, old.excluded = {"updated_at": day(700)} | app.OUTDATED["expired"], app.FILTERED
            script.candidates.insert(0, old)
        case "follow_up":
            script.history = turn(script.question, answer)
            script.question, answer = topic.follow_up
        case "model_retry":
            script.replies.append(Reply(status=rng.choice([429, 503])))
    text = app.say(answer, cites)
    if kind == "cut_off":
        text = text[: len(text) * 2 // 3]
    script.replies.append(Reply(app.garble(text, rng) if kind == "format" else text, cut=kind == "cut_off"))
    return script


def tool_script(app, kind, rng):
    errand = rng.choice(app.ERRANDS)
    script = Script(rng.choice(errand.questions), errand.language)
    script.candidates = others(app, errand.language, None, rng)
    calls, results, answer = [errand.arguments], [errand.result], rng.choice(errand.answers)
    failed = rng.choice([*app.REFUSALS[errand.language], errand.other_answer])
    match kind:
        case "raised":
            results, answer = [rng.choice([TimeoutError("no reply in 5 s"), KeyError("upstream")])], failed
        case "error_reply":
            results, answer = [rng.choice(app.ERROR_REPLIES)], failed
        case "stale":
            script.data_age_days = rng.choice([9, 45, 200])
        case "invented_argument":
            calls, results, answer = [errand.other_arguments], [errand.other_result], errand.other_answer
        case "not_called":
            calls, results, answer = [], [], failed
        case "tool_number":
            answer = errand.other_answer
        case "tool_retry":
            calls, results = calls * 2, [ConnectionError("connection reset"), *results]
        case "tool_follow_up":
            asks, agrees = app.CONFIRMATIONS[errand.language]
            script.history, script.question = turn(script.question, asks), agrees
    script.results = results
    script.replies = [*(Reply(call=(errand.tool, arguments)) for arguments in calls), Reply(app.say(answer))]
    return script


def turn(question, answer):
    return [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]

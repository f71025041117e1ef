"""A marked function, with things around it and inside its tools that a replay does not run."""

import runreel


@runreel.tool
def sign_in(user: str) -> bool:
    return True


@runreel.retriever
def search(query: str) -> list[runreel.Document]:
    return [runreel.Document("kb-7", "A bag costs 35 EUR.")]


@runreel.tool
def look_up(query: str) -> str:
    return search(query)[0].text


@runreel.run
def answer(question: str) -> str:
    if "person" in question:
        runreel.current().finish("escalated", answer="One moment.")
    return look_up(question)


def handle(question: str, after) -> None:
    with runreel.start_run("request") as run:
        sign_in("u-17")
        answer(question)
        after(run)

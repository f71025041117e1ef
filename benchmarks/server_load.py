"""OTLP bodies for the server benchmark: runs of five spans of about 3 KB, half English and half Russian."""

import itertools
import json
import random
import re
import time

from runreel.model import Span
from runreel.otlp import encode_spans

RARE_WORD = "zanzibar"  # in the question of one run in 500, the first among them
MODELS = ("gpt-4o", "gpt-4o-mini", "gpt-4.1")
# Consonants, vowels, endings, and real words to begin sentences with, as real sentences do.
SCRIPTS = (
    (
        "bcdfghklmnprstvw",
        "aeiou",
        ("", "", "s", "ed", "ing"),
        ("The", "If", "Each", "Interest", "Your", "Please", "After", "Deposits"),
    ),
    (
        "бвгдзклмнпрстхчш",
        "аеиоуыя",
        ("", "а", "у", "ом", "ами", "ов"),
        ("Если", "При", "Ставка", "Вклад", "Для", "После", "Банк", "Срок"),
    ),
)


def invented_sentences(chance, consonants, vowels, endings, openers):
    """20,000 sentences over 30,000 words, which are as unevenly common as real ones."""
    words = [
        "".join(
            chance.choice(consonants) + chance.choice(vowels)
            for _ in range(chance.randint(1, 2 + (rank > 60)))
        )
        + chance.choice(consonants) * (rank > 20)
        + chance.choice(endings)
        for rank in range(30_000)
    ]
    weights = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(words))))
    return [
        " ".join(
            [chance.choice(openers), *chance.choices(words, cum_weights=weights, k=chance.randint(6, 18))]
        )
        + "."
        for _ in range(20_000)
    ]


class Load:
    def __init__(self, texts=()):
        """`texts` are files to take sentences from, one language each; without them, words are invented."""
        self.chance = chance = random.Random(7)
        self.languages = [
            re.split(r"(?<=[.!?])\s+", path.read_text(encoding="utf-8").strip()) for path in texts
        ] or [invented_sentences(chance, *script) for script in SCRIPTS]
        common = max(
            re.findall(r"\w+", self.languages[0][0]), key=lambda word: (len(word) >= 4, self.uses(word))
        )
        self.words = {"rare": RARE_WORD, "common": common}
        self.count = 0
        self.start = time.time_ns() - 3600 * 10**9
        self.trace_ids = []

    def uses(self, word):
        return sum(word in sentence for sentence in self.languages[0][:1000])

    def body(self, runs):
        return encode_spans([span for _ in range(runs) for span in self.run()])

    def split_bodies(self, counts):
        """Each run's first spans come one request before the rest, as when it outlasts an export."""
        rest = []
        for count in (*counts, 0):
            runs = [self.run() for _ in range(count)]
            yield encode_spans([*rest, *(span for run in runs for span in run[:2])]), len(rest) // 3
            rest = [span for run in runs for span in run[2:]]

    def run(self):
        chance = self.chance
        self.count += 1
        sentences = self.languages[self.count % len(self.languages)]
        self.trace_ids.append(trace_id := chance.randbytes(16).hex())
        root, start = chance.randbytes(8).hex(), self.start + self.count * 10**7

        def text(size):
            parts = []
            while size > 0:
                parts.append(chance.choice(sentences))
                size -= len(parts[-1].encode()) + 1
            return " ".join(parts)

        def dump(value):
            return json.dumps(value, ensure_ascii=False)

        def messages(*turns):
            return dump(
                [{"role": role, "parts": [{"type": "text", "content": said}]} for role, said in turns]
            )

        def span(name, begin, end, attributes, id=None):
            ids = (trace_id, id or chance.randbytes(8).hex(), None if id else root)
            times = (start + begin * 10**6, start + end * 10**6)
            return Span(*ids, name, *times, attributes, resource={"service.name": "bank"}, scope="benchmark")

        def chat(begin, end, context, reply):
            model = chance.choice(MODELS)
            attributes = {
                "gen_ai.operation.name": "chat",
                "gen_ai.provider.name": "openai",
                "gen_ai.request.model": model,
                "gen_ai.response.id": f"chatcmpl-{chance.randbytes(12).hex()}",
                "gen_ai.usage.input_tokens": chance.randint(400, 900),
                "gen_ai.usage.output_tokens": chance.randint(50, 300),
                "gen_ai.input.messages": messages(("system", context), ("user", question)),
                "gen_ai.output.messages": messages(("assistant", reply)),
            }
            return span(f"chat {model}", begin, end, attributes)

        code = f"DP-{chance.randrange(1000):03}"
        question = f"{text(300)} {code}" + (f" {RARE_WORD}" if self.count % 500 == 1 else "")
        if self.count % 10 == 0:
            question += f" client{chance.randrange(10**6)}@mail.kz, +7 701 {chance.randrange(10**6, 10**7)}"
        answer, end = text(900), 900 + int(chance.lognormvariate(6, 1))
        documents = [
            {"id": f"kb-{chance.randrange(9999)}", "score": 0.8, "content": text(650)} for _ in range(3)
        ]
        search = {
            "gen_ai.operation.name": "retrieval",
            "gen_ai.retrieval.query.text": question,
            "gen_ai.retrieval.documents": dump(documents),
        }
        tool = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": "get_terms",
            "gen_ai.tool.call.arguments": dump({"product_code": code}),
            "gen_ai.tool.call.result": dump({"rate": chance.randrange(90, 180) / 10, "terms": text(2650)}),
        }
        whole = {"input.value": question, "output.value": answer, "app.history": text(1450)}
        return [
            span("search", 1, 40, search),
            chat(41, 400, text(1700), text(350)),
            span("get_terms", 401, 450, tool),
            chat(451, end - 1, " ".join(document["content"] for document in documents[:2]), answer),
            span("answer", 0, end, whole, root),
        ]

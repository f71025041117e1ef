"""Masking speed in CPU time, on your texts and on inputs that are built to be slow.

Usage: python benchmarks/masking.py [--presidio PYTHON] ROWS.jsonl...

Each string of 40 characters or more in the rows is masked once, 500 at a time, so none is answered from a
memo. The first fifth warms the process up and is not timed. PYTHON is an interpreter that has
presidio-analyzer: its pattern recognisers search the same texts, with no language model, and replace nothing.
"""

import argparse
import json
import random
import subprocess
import time
from pathlib import Path

from runreel.masking import Masker, Rules
from runreel.model import Span

PRESIDIO = """
import json, sys, time, tldextract
from presidio_analyzer import PatternRecognizer, RecognizerRegistry
from presidio_analyzer.predefined_recognizers import PhoneRecognizer
tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)  # no download
registry = RecognizerRegistry()
registry.load_predefined_recognizers(languages=["en"])
chosen = [one for one in registry.recognizers if isinstance(one, (PatternRecognizer, PhoneRecognizer))]
for texts in json.load(sys.stdin):
    start = time.process_time()
    for text in texts:
        for one in chosen:
            one.analyze(text, one.supported_entities, None)
print(time.process_time() - start)
"""
PROMPT = "You are the assistant of a bank. Answer from the documents below, and name the product code. " * 8
DOCUMENT = "Вклад DP-{:03}: ставка 14,5% годовых, от 100 000 тенге, срок 12 месяцев. Пополнение разрешено. "
QUESTIONS = {
    "clean": "Какая ставка по вкладу на {} дней?",
    "a name": "Меня зовут Айгерим Серикова. Какая ставка на {} дней?",
    "an e-mail and a phone": "Пишите на a{0}@bank.kz или звоните +7 701 555 {0:04}",
}
SLOW = {
    "digit groups": lambda pick: f"{pick.randrange(10_000):04} ",
    "numbers after a cue": lambda pick: f"паспорт {pick.randrange(10**6)}; ",
    "names": lambda pick: pick.choice(["Anna ", "Petrov, ", "Mr. ", "Иван ", "и "]),
    "unknown words": lambda pick: "".join(pick.choices("abcdefghijklmnop", k=7)).title() + " ",
}


def strings(data):
    if isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from strings(item)
    elif isinstance(data, str) and len(data) >= 40:
        yield data


def seconds(function, items):
    start = time.process_time()
    for item in items:
        function(item)
    return time.process_time() - start


def throughput(path, presidio):
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    texts = list(dict.fromkeys(text for row in rows for text in strings(row)))
    warm, timed = texts[: len(texts) // 5], texts[len(texts) // 5 :]
    masker, size = Masker(Rules(), "key"), len("".join(timed).encode()) / 1e6
    masker.texts(warm)
    ours = seconds(masker.texts, [timed[start : start + 500] for start in range(0, len(timed), 500)])
    print(f"{path.name}: {size:.2f} MB at {size / ours:.1f} MB/s")
    compare(presidio, warm[:20], timed, size / ours)


def compare(presidio, warm, texts, ours):
    if presidio:
        taken = subprocess.check_output(
            [presidio, "-c", PRESIDIO], input=json.dumps([warm, texts]), text=True
        )
        theirs = len("".join(texts).encode()) / 1e6 / float(taken)
        print(f"  Presidio's patterns: {theirs:.3f} MB/s, {ours / theirs:.0f} times slower")


def spans(name, question, rules, presidio=None):
    """Model calls that share a prompt and a pool of documents, each with a question of its own."""
    pick, made = random.Random(0), []
    for number in range(4000):
        documents = "\n".join(DOCUMENT.format(one) * 3 for one in pick.sample(range(50), 5))
        messages = [
            {"role": "system", "content": PROMPT},
            {"role": "user", "content": f"{documents}\n{question.format(number)}"},
        ]
        values = {"gen_ai.input.messages": json.dumps(messages, ensure_ascii=False), "model": "gpt-4o"}
        made.append(Span(f"{number:032x}", "1" * 16, None, "chat", 1, 2, values))
    masker, size = Masker(rules, "key"), len(values["gen_ai.input.messages"].encode())
    masker.spans(made[:500])
    each = seconds(masker.spans, [made[500:]]) / 3500
    print(f"span, {name}: {size / 1000:.1f} KB in {each * 1e6:.0f} µs, {size / each / 1e6:.0f} MB/s")
    texts = [span.attributes["gen_ai.input.messages"] for span in made[:110]]
    compare(presidio, texts[:10], texts[10:], size / each / 1e6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", type=Path)
    parser.add_argument("--presidio")
    arguments = parser.parse_args()
    for path in arguments.rows:
        throughput(path, arguments.presidio)
    for name, question in QUESTIONS.items():
        spans(name, question, Rules(), arguments.presidio)
    spans("clean, with a pattern", QUESTIONS["clean"], Rules(patterns={"x": r"\bDOG-\d{6}\b"}))
    for name, piece in SLOW.items():
        pick, rates = random.Random(0), []
        for count in (10_000, 40_000):
            text = "".join(piece(pick) for _ in range(count))
            rates.append(f"{seconds(Masker(Rules(), 'key').text, [text]) / len(text.encode()) * 1e6:.2f}")
        print(f"{name}: {rates[0]} s/MB, and {rates[1]} s/MB at four times the size")


if __name__ == "__main__":
    main()

import json
import random
import re

import pytest

from runreel.masking import Masker, Rules
from runreel.masking.names import cues, finder, sieve
from runreel.model import Span

CANDIDATES = """Zorvan Teklu Will Brown Anna anna margaret Petersen DUPONT Nováková Rene\u0301e April
    любовь Вера Гримайло Иван Белкин Невский Айгерімге сергеевна «Ольга» O’Rourke"""
OTHERS = r"""K. В.Н. А. O' van der al- , , , . : - + 's 25, 5-year " \n \t \" — 😀 and и & the a rate вклад"""
GAPS = [" "] * 8 + ["", ", ", "-", "\xa0", "\t", "\n"]


def phrases_of_cues():
    """Each run of plain words in the cues' patterns, so that a new cue is tried too."""
    patterns = [value.pattern for value in vars(cues).values() if isinstance(value, re.Pattern)]
    return sorted({phrase for one in patterns for phrase in re.findall(r"[^\W\d_]+(?:[ '][^\W\d_]+)*", one)})


def assert_sieve_changes_nothing(texts):
    seeds = sieve.seeds([text.encode() for text in texts])
    for place, text in enumerate(texts):
        finder._recent.clear()
        sifted = finder.find(text, seeds.get(place, []))
        finder._recent.clear()
        assert sifted == finder.find(text), text


@pytest.mark.parametrize("name", ["Zorvan", "Will", "Белкин", "Вера"])
def test_sieve_keeps_a_name_beside_any_cue(name):
    phrases = [
        *phrases_of_cues(),
        "spoke to",
        "met with",
        "my name is",
        "signed by",
        "is a 5-year",
        "моё имя",
    ]
    forms = ("so {} {}", "so {} {} has", "so {}: {}", "so {1} {0}", "ask {1} {0}", "ask {1}, {0}")
    assert_sieve_changes_nothing([form.format(phrase, name) for phrase in phrases for form in forms])


def test_sieve_keeps_the_names_of_any_jumble():
    pick, pools = random.Random(0), [CANDIDATES.split(), OTHERS.split(), phrases_of_cues()]
    texts = [
        "".join(pick.choice(pick.choice(pools)) + pick.choice(GAPS) for _ in range(pick.randrange(10)))
        for _ in range(10_000)
    ]
    assert_sieve_changes_nothing(texts)


def test_sieve_drops_a_word_that_nothing_vouches_for():
    idle = b"The name stays. It runs on Postfix today, as it did on each of the days before."
    assert sieve.seeds([idle, b"so Zorvan said"]) == {1: [(3, 9)]}


def test_large_batch_is_masked_as_its_texts_would_be_alone(masker):
    filler = "Ставка по вкладу не меняется, and the rate stays. " * 40
    samples = [
        f"{filler} Передайте Дмитрию, что Margaret Thompson звонила",
        json.dumps({"say": f"{filler}\nИван Петров", "image": "QUJD+Anna/" * 900}),
        json.dumps([f"{filler}\nMr. Teklu, +7 701 123 45 67", f"TEKLU {filler}"], ensure_ascii=False),
    ]
    texts = [text.replace("rate", f"rate {number}") for number in range(50) for text in samples]
    spans = [Span(f"{at:032x}", "1" * 16, None, "chat", 1, 2, {"say": text}) for at, text in enumerate(texts)]
    masked = [span.attributes["say"] for span in Masker(Rules(), b"first key").spans(spans)]
    assert masked == [masker.text(text) for text in texts] == masker.texts(texts)
    assert not re.search("Дмитрию|Thompson|TEKLU", "".join(masked))

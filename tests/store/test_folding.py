import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runreel.store import words
from runreel.store.folding import fold

PROSE = " ставка по вкладу" * 40
LETTERS = st.text("aZ9-–ёЁЕе\u0308и\u0306İıßẞΣςﬁ№½…«\u00a0\u00ad\u0301Қә中ก😀\ud83d\0. ", max_size=12)


@settings(derandomize=True, max_examples=300)
@given(LETTERS)
def test_a_query_folds_as_it_does_inside_a_long_text(query):
    assert fold(query + PROSE).split() == fold(query).split() + PROSE.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("«ЁЛКА» — Қазақ…", "елка қазақ"),
        ("Straße №5 ﬁn", "strasse no5 fin"),
        ("и\u0306од за\u0301мок", "йод замок"),
        ("利率 ok😀да", "利 率 ok да"),
    ],
)
def test_case_forms_and_signs_make_no_difference(text, expected):
    assert fold(text + PROSE).split() == (expected + PROSE).split()


def test_a_very_long_text_keeps_each_word_and_not_each_repeat():
    found = words.words("Вклад DP-018, " * words.MANY_WORDS)
    assert sorted(found.split()) == ["018", "dp", "dp·018", "вклад"]

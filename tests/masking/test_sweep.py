import json
from urllib.parse import quote, quote_plus, unquote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runreel.masking import Masker, Rules

VALUES = ["anna.k@bank.kz", "иван@почта.рф", "+7 (701) 123-45-67", "8 916 123 45 67", "4111 1111 1111 1111"]
PIECES = [*VALUES, "password=", "phone ", "card ", "account_number: ", "sk-" + "a1" * 10, "4673395", "12"]
texts = st.lists(st.sampled_from(PIECES) | st.text(' \n"\\,.:-aЖ%4', max_size=3), max_size=6).map(" ".join)
names = st.sampled_from(["text", "id", "phone", "Cookie", "account_number", "anna.k@bank.kz"])
data = st.recursive(
    texts | st.integers(0, 10**17) | st.floats(allow_nan=False) | st.none() | st.booleans(),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3) | inner.map(json.dumps)
    ),
    max_leaves=6,
)


def every_letter_escaped(text):
    return '"' + "".join(f"\\u{ord(letter):04x}" for letter in text) + '"'


ENCODINGS = [
    (json.dumps, json.loads),
    (lambda text: json.dumps({"a": [text]}, ensure_ascii=False), lambda text: json.loads(text)["a"][0]),
    (every_letter_escaped, json.loads),
]


@settings(max_examples=200)
@given(data)
def test_masking_is_idempotent_under_any_key(masker, stranger, value):
    masked = masker.value(value)
    assert stranger.value(masked) == masked


@given(st.lists(data, max_size=3), st.booleans(), st.sampled_from([None, 2]))
def test_json_text_is_masked_like_its_data(masker, value, ascii_only, indent):
    masked = masker.text(json.dumps(value, ensure_ascii=ascii_only, indent=indent))
    assert masked == json.dumps(masker.value(value), ensure_ascii=ascii_only, indent=indent)


@given(st.sampled_from(VALUES), st.lists(st.sampled_from(ENCODINGS), max_size=3))
def test_no_escaping_hides_a_value(masker, value, encodings):
    text = plain = f"Жду\n{value}\nспасибо"
    for encode, _ in encodings:
        text = encode(text)
    text = masker.text(text)
    for _, decode in reversed(encodings):
        text = decode(text)
    assert text == masker.text(plain) != plain


@pytest.mark.parametrize("value", VALUES)
@pytest.mark.parametrize("encode", [quote, quote_plus])
def test_value_in_a_url_is_masked_in_the_urls_own_spelling(masker, value, encode):
    masked = masker.text(f"/find?q={encode(value)}&page=2")
    assert unquote_plus(masked) == f"/find?q={masker.text(value)}&page=2"


def test_cut_off_json_and_repeated_keys_hide_nothing(masker):
    assert "bank.kz" not in masker.text('{"a": "anna\\u0040bank.kz", "b": "')
    assert "hunter" not in masker.text('{"password": "hunter", "password": null}')


@pytest.mark.parametrize(
    "holder",
    [
        {"http.request.header.AUTHORIZATION": ["opensesame"]},
        {"Set-Cookie": "opensesame"},
        {"dbPassword": "opensesame"},
        {"PassWord": "opensesame"},
        {"X-API-Key": {"primary": "opensesame"}},
        {"headers": [["Cookie", "opensesame"]]},
        {"headers": [{"name": "authorization", "value": "opensesame"}]},
        {"token": "opensesame1"},
    ],
)
def test_secret_fields_never_survive(masker, holder):
    assert "opensesame" not in json.dumps(masker.value(holder))
    assert "opensesame" not in masker.text(json.dumps(holder))


def test_counts_schemas_and_ids_are_not_secrets(masker):
    request = {
        "max_tokens": 89161234567,
        "properties": {"password": {"type": "string", "description": "The password"}},
        "required": ["password", "account_number"],
        "logprobs": [{"token": "Hello", "logprob": -0.1}],
        "new_token": " information",
        "document_id": "4111111111111111",
    }
    assert masker.value(request) is request
    assert masker.text(json.dumps(request)) == json.dumps(request)


def test_personal_numbers_stay_numbers(masker):
    numbers = {"phone": 7011234567, "x": 4111111111111111, "account_number": 123456}
    masked = masker.value(numbers)
    assert all(type(masked[name]) is int and masked[name] != numbers[name] for name in numbers)


def test_streamed_prose_under_the_name_token_is_text_and_a_credential_is_not(masker):
    said = {"token": "An extra bag costs 35 EUR."}
    assert masker.value(said) is said
    assert masker.text(f"data: {json.dumps(said)}") == f"data: {json.dumps(said)}"
    assert masker.value({"token": "Write to a@bank.kz"}) == {"token": masker.text("Write to a@bank.kz")}
    assert "opensesame" not in masker.value({"token": "Bearer opensesame"})["token"]


def test_name_in_json_text_follows_the_rule_of_its_field(masker):
    text = json.dumps({"model": "Jennifer", "signed": "by Margaret Thompson"})
    assert "Jennifer" in masker.text(text)
    assert "Thompson" not in masker.text(text)
    assert Masker(Rules(keep=("signed",)), "key").text(text) == text
    assert "Sunny" not in masker.value({"customer": json.dumps({"name": "Sunny"})})["customer"]

"""Values whose JSON would hide personal data from masking."""

import base64

import pytest
from starlette.requests import Request

import runreel


@runreel.tool
def echo(value):
    return value


def test_a_web_request_is_not_recorded_with_its_cookies(recorded):
    with recorded:
        runreel.run(lambda request: "hello")(Request({"type": "http", "headers": [(b"cookie", b"id=1")]}))
    assert recorded.run.input == {"request": "<Request>"}
    assert "no JSON form" in recorded.run.replay_gaps[0]


def test_text_that_is_held_as_bytes_is_masked_like_the_same_text_elsewhere(recorded):
    with recorded:
        echo({"body": "Пишите на dana@mail.kz".encode(), "to": "dana@mail.kz"})
    (call,) = recorded.run.tool_calls
    for value in (call.arguments["value"], call.result):
        assert base64.b64decode(value["body"]).decode() == f"Пишите на {value['to']}"
    assert "dana" not in call.result["to"]
    assert not any(name.startswith("runreel.decoded") for name in recorded.spans[0].attributes)


@pytest.mark.parametrize("value", [b"\x89PNG\r\n\x1a\n", b"nothing personal", "AAAAAAAA", "question"])
def test_other_bytes_and_words_that_read_as_base64_stay_as_they_are(recorded, value):
    with recorded:
        echo(value)
    expected = base64.b64encode(value).decode() if isinstance(value, bytes) else value
    assert recorded.run.tool_calls[0].result == expected

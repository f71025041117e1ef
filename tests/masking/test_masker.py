import json
import re
import stat
import subprocess
import sys

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runreel.masking import Known, Masker, Rules, drop_content
from runreel.model import Event, Link, LogRecord, RunreelError, Span, attributes

EMAIL = "anna@bank.kz"


def span(values, trace="a", name="step", **others):
    return Span(trace * 32, "1" * 16, None, name, 1, 2, values, **others)


def listed(one):
    return [(entry["kind"], entry["where"]) for entry in json.loads(one.attributes[attributes.MASKED])]


def test_every_part_of_a_span_is_masked_and_listed(masker, stranger):
    held = {"to": EMAIL}
    original = span(
        {**held, EMAIL: 1},
        name=f"mail {EMAIL}",
        status_message=EMAIL,
        events=[Event(EMAIL, 1, held)],
        links=[Link("b" * 32, "2" * 16, held)],
        resource=held,
    )
    [masked] = masker.spans([original])
    assert b"bank.kz" not in msgspec.json.encode(masked)
    places = {where for _, where in listed(masked)}
    assert places >= {"name", "to", "status_message", "events.to", "links.to", "resource"}
    assert held == {"to": EMAIL}
    assert stranger.spans([masked]) == [masked]


def test_second_masker_adds_to_the_list(masker, stranger):
    [first] = masker.spans([span({"to": EMAIL})])
    [second] = stranger.spans([span({**first.attributes, "from": "+77011234567"})])
    assert listed(second) == [("email", "to"), ("phone", "from")]


def test_log_records_are_masked(masker):
    [masked] = masker.logs([LogRecord("a" * 32, "1" * 16, 1, EMAIL, {"content": EMAIL}, {"to": EMAIL})])
    assert b"bank.kz" not in msgspec.json.encode(masked)


@pytest.mark.parametrize(
    ("field", "value", "spelling"),
    [
        ("account_number", "40817810099910014312", "4081 7810 0999 1001 4312"),
        ("account_number", "ACC-12345", "ACC-12345"),
        ("phone", "+7 727 123 45 67", "7271234567"),
        ("password", 'sword"fish', 'sword"fish'),
    ],
)
def test_value_found_later_is_masked_throughout_its_trace_alone(masker, field, value, spelling):
    question = {"input": json.dumps({"question": f"Что с {spelling}?"})}
    early, other, late = masker.spans([span(question), span(question, "b"), span({field: value})])
    ending = re.sub(r"\W", "", late.attributes[field])[-10:]
    assert ending in re.sub(r"\W", "", early.attributes["input"])
    assert ending not in re.sub(r"\W", "", other.attributes["input"])
    assert spelling not in json.loads(early.attributes["input"])["question"]


def test_known_values_last_across_calls(masker):
    known = Known()
    known.add("Айгерим Серикова")
    masker.spans([span({"account_number": "1234567890"})], known)
    [later] = masker.spans([span({"text": json.dumps(["АЙГЕРИМ СЕРИКОВА", "1234567890", "вклад"])})], known)
    name, account, word = json.loads(later.attributes["text"])
    assert name.startswith("masked_")
    assert account == masker.value({"account_number": "1234567890"})["account_number"]
    assert word == "вклад"


def test_span_that_cannot_be_masked_loses_its_content_and_no_other_does(masker):
    endless = [EMAIL]
    endless.append(endless)
    broken, sound = masker.spans([span({"x": endless, attributes.INPUT_TOKENS: 7}), span({"x": "fine"})])
    assert set(broken.attributes) == {attributes.CONTENT_DROPPED, attributes.INPUT_TOKENS}
    assert sound.attributes == {"x": "fine"}


def test_content_can_be_dropped_without_a_masker():
    bare = drop_content(span({"x": EMAIL}, name=EMAIL, status_message=EMAIL, resource={"x": EMAIL}), "why")
    assert b"bank.kz" not in msgspec.json.encode(bare)
    assert bare.attributes == {attributes.CONTENT_DROPPED: "why"}


@given(st.lists(st.sampled_from(["", "clean", "4673395", "87011234567", "a@", "b.kz", EMAIL, "x%40y.kz"])))
def test_batch_is_masked_as_its_spans_would_be_alone(masker, texts):
    spans = [span({"text": text}, str(place)) for place, text in enumerate(texts)]
    masked = Masker(Rules(), b"first key").spans(spans)
    assert [one.attributes["text"] for one in masked] == [masker.text(text) for text in texts]


@pytest.fixture
def configure(tmp_path, monkeypatch):
    def write(table):
        (tmp_path / "runreel.toml").write_text(f"[masking]\n{table}", encoding="utf-8")
        monkeypatch.chdir(tmp_path)
        return Masker.from_settings()

    return write


def test_rules_come_from_the_settings(configure):
    masker = configure(r"""
        drop = ["address"]
        pseudonymise = ["full_name"]
        keep = ["branch_phone"]
        allow = ["@bank.kz", "8 800 080 25 25"]
        patterns = {contract = 'DOG-\d{6}'}
    """)
    kept = {"branchPhone": "+77271234567", "text": f"{EMAIL} +7 (800) 080-25-25"}
    assert masker.value(kept) == kept
    masked = masker.value({"home_address": {"city": "Almaty"}, "FullName": "Anna K", "x": "see DOG-123456"})
    assert masked["home_address"] == {"city": "[dropped]"}
    assert masked["FullName"].startswith("masked_")
    assert masked["x"].startswith("see DOG-90")
    assert masker.value(masked) == masked
    assert masker.text("address: 12 Baker St, Leeds; rate: 4") == "address: [dropped]; rate: 4"


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("patterns = {x = '(?<=a)b'}", "'x' is not valid RE2"),
        ("dorp = []", "dorp"),
        ("keep = ['*']", "'\\*'"),
    ],
)
def test_bad_rules_name_their_cause(configure, table, cause):
    with pytest.raises(RunreelError, match=cause):
        configure(table)


def test_key_is_made_once_and_kept_private(tmp_path, monkeypatch):
    monkeypatch.setenv("RUNREEL_HOME", str(tmp_path))
    first = Masker.from_settings().text(EMAIL)
    assert Masker.from_settings().text(EMAIL) == first
    assert [stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()] == [0o600]
    monkeypatch.setenv("RUNREEL_HOME", str(tmp_path / "masking.key" / "unwritable"))
    assert Masker.from_settings().text(EMAIL) not in (first, EMAIL)


def test_command_masks_lines_and_copies_the_rest(masker, monkeypatch):
    monkeypatch.setenv("RUNREEL_MASKING_KEY", "first key")
    lines = b"\xef\xbb\xbfto %s\r\n\n last"
    command = [sys.executable, "-m", "runreel", "mask"]
    done = subprocess.run(command, input=lines % EMAIL.encode(), capture_output=True, check=True)
    assert done.stdout == lines % masker.text(EMAIL).encode()


@pytest.mark.parametrize(("encoding", "line"), [("cp1251", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_command_refuses_text_that_it_could_not_read(encoding, line):
    lines = "Hello\nАнна Петрова\n".encode(encoding)
    done = subprocess.run([sys.executable, "-m", "runreel", "mask"], input=lines, capture_output=True)
    assert (done.returncode, done.stdout) == (2, b"")
    assert f"Line {line} of the input is not UTF-8".encode() in done.stderr


def test_a_span_without_content_keeps_what_sets_its_price():
    priced = {attributes.TIER: "flex", attributes.TOKENS_APART["input_audio"]: 40}
    assert drop_content(span(priced), "why").attributes == {**priced, attributes.CONTENT_DROPPED: "why"}

"""Tools, retrievers and entrypoints in an offline replay."""

import msgspec
import pytest

from runreel.model import RunreelError, Span
from runreel.model import attributes as names
from runreel.replay import Bundle, render, replay_offline
from runreel.replay.offline import replay_in
from runreel.replay.process import Child
from tests.replay.recorder import Application

PHONE = "+7 701 555 12 34"


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with Application("bank", tmp_path_factory.mktemp("bank")) as app:
        yield app


@pytest.fixture(scope="module")
def child(app):
    with Child(app.folder) as child:
        yield child


def with_attributes(bundle, changed):
    """The bundle as someone else could have written it."""
    spans = [
        msgspec.structs.replace(span, attributes={k: changed.get(k, v) for k, v in span.attributes.items()})
        for span in bundle.spans
    ]
    return Bundle.pack(spans)


@pytest.mark.parametrize(
    ("call", "output"),
    [
        ("answer('rates')", "The rate is 15.50 since 2026, see kb-rates."),
        (
            "typed(Terms(rate=1, since=date(2020, 1, 1)), date(2021, 3, 1), fee=Decimal('0.10'))",
            [2020, 3, "0.20", "Алматы", [1, 2]],
        ),
        ("two_searches()", ["kb-X", "kb-Y"]),
        ("in_threads()", ["kb-a", "kb-b", "kb-c"]),
        ("together()", [0.05, 0.01]),
        ("impatient()", "gave up"),
        ("words('loans')", "About loans"),
        ("next(words('loans'))", "About"),
        ("streaming_response().body_iterator", "About cards"),
        ("words_async()", "waited 0"),
    ],
)
def test_the_run_repeats_and_no_tool_runs(app, child, call, output):
    bundle = app.record(call)
    report = replay_in(child, bundle)
    assert report.reproduced, render(report) + report.printed
    assert report.output == output
    unordered = call == "in_threads()"  # threads start in any order, and a new order is reported
    assert [d for d in report.differences if not (unordered and d.what == "order")] == []
    assert (report.notes, report.denied) == ([], [])
    assert "THE TOOL RAN" not in report.printed


def test_none_and_an_error_stay_distinct(app, child):
    report = replay_in(child, app.record("none_and_error()"))
    assert report.output[::2] == [None, "old closed in 2019"]
    assert report.output[1] is True


def test_a_run_that_raised_is_reproduced_by_raising(app, child):
    report = replay_in(child, app.record("failing()"))
    assert (report.reproduced, report.outcome, report.error.type) == (True, "failed", "bank.Closed")


def test_a_script_that_ran_as_main_gets_its_own_classes_back(app, child):
    text = msgspec.json.encode(app.record("failing()").spans).replace(b"bank.Closed", b"__main__.Closed")
    report = replay_in(child, Bundle.pack(msgspec.json.decode(text, type=list[Span])))
    assert (report.reproduced, report.error.type) == (True, "bank.Closed")


def test_the_replays_own_run_id_is_no_difference(app, child):
    bundle = app.record("with_id()")
    report = replay_in(child, bundle)
    assert (report.reproduced, report.output) == (True, {"run_id": bundle.run.run_id})


def test_only_the_wait_between_attempts_is_skipped(app, child):
    assert replay_in(child, app.record("retrying()")).printed.split() == ["skipped", "waited"]


def test_a_repeated_call_is_served_in_turn_and_one_more_is_a_miss(app, child, tmp_path):
    bundle = app.record("tickets()")
    assert replay_in(child, bundle).output == [1, 2, 3]
    report = app.replay_edited(bundle, tmp_path, ("range(3)", "range(4)"))
    assert "diverged at step 4: ticket() was recorded 3 times" in render(report)


def test_a_call_that_is_no_longer_made_diverges(app, tmp_path):
    report = app.replay_edited(app.record("careless()"), tmp_path, ('search("optional")', "pass"))
    assert not report.reproduced
    assert [call.text for call in report.unused] == ['search(query="optional")']


def test_a_new_order_matches_and_is_reported(app, tmp_path):
    report = app.replay_edited(app.record("two_searches()"), tmp_path, ('("X", "Y")', '("Y", "X")'))
    assert report.reproduced
    assert 'Replayed: search(query="Y"); search(query="X")' in render(report)


def test_a_miss_does_not_run_and_shows_the_nearest_recording(app, tmp_path):
    report = app.replay_edited(app.record("answer('rates')"), tmp_path, ("DP-018", "DP-019"))
    assert render(report).splitlines()[:3] == [
        'Replay diverged at step 2: get_terms(product_code="DP-019") was not recorded.',
        '  Nearest recording: get_terms(product_code="DP-018")',
        "    product_code: [-DP-018-]{+DP-019+}",
    ]
    assert "THE TOOL RAN" not in report.printed


@pytest.mark.parametrize("then", ['return "done"', "import os; os._exit(0)"])
def test_a_swallowed_miss_decides(app, tmp_path, then):
    edits = ('search("optional")', 'search("optional"), search("more")'), ('return "done"', then)
    report = app.replay_edited(app.record("careless()"), tmp_path, *edits)
    assert (report.reproduced, len(report.misses)) == (False, 1)


def test_a_new_output_diverges_word_by_word(app, tmp_path):
    report = app.replay_edited(app.record("answer('rates')"), tmp_path, ("terms.rate + 1", "terms.rate"))
    assert not report.reproduced
    assert "The rate is [-15.50-]{+14.50+} since 2026" in render(report)


def test_a_new_outcome_diverges(app, tmp_path):
    edit = ('return "done"', 'runreel.current().finish("escalated"); return "done"')
    report = app.replay_edited(app.record("careless()"), tmp_path, edit)
    assert not report.reproduced
    assert "The outcome was success, and is now escalated." in render(report)


def test_values_in_the_code_match_their_stand_ins_and_stay_out_of_the_report(app, child):
    report = replay_in(child, app.record(f"call_back({PHONE!r})"))
    assert report.reproduced, render(report)
    text = msgspec.json.encode(report).decode()
    assert not any(value in text for value in (PHONE, "244 30 30", "help@halyk"))


def test_a_match_by_shape_is_noted_unless_the_recording_key_confirms_it(app, child, monkeypatch):
    bundle = app.record(f"call_back({PHONE!r})")
    assert "matched by shape alone: 2" in replay_in(child, bundle).notes[0]
    monkeypatch.setenv("RUNREEL_MASKING_KEY", "the key of production")
    assert replay_in(child, bundle).notes == []


def test_what_only_todays_rules_mask_is_no_difference(app, tmp_path):
    (tmp_path / "runreel.toml").write_text("[masking.patterns]\nproduct = 'DP-018'\n")
    report = app.replay_edited(app.record("answer('rates')"), tmp_path)
    assert "1. Actions: same" in render(report)


def test_another_number_in_place_of_the_customers_is_a_miss(app, tmp_path):
    edit = ("[notify(phone)", '[notify("+7 701 555 99 88")')
    report = app.replay_edited(app.record(f"call_back({PHONE!r})"), tmp_path, edit)
    assert not report.reproduced
    assert "555 99 88" not in msgspec.json.encode(report).decode()


@pytest.mark.parametrize(
    ("entrypoint", "reason"),
    [
        ("bank:unmarked", "no such function marked"),
        ("bank:time.sleep", "no such function marked"),
        ("script:answer", "no such function marked"),
        ("this:s", "has no module this"),
        ("os:getcwd", "has no module os"),
        ("../bank:answer", "has no module"),
        ("bank", "does not name a function"),
    ],
)
def test_a_bundle_starts_and_imports_nothing_but_a_marked_function(app, child, entrypoint, reason):
    (app.folder / "script.py").write_text("print('IMPORTED')\ndef answer(question): ...")
    with pytest.raises(RunreelError, match=reason) as refusal:
        replay_in(child, with_attributes(app.record("answer('x')"), {names.ENTRYPOINT: entrypoint}))
    assert "printed" not in str(refusal.value)


def test_a_bundle_cannot_choose_a_class_that_is_not_plain_data(app, child):
    bundle = app.record("typed(Terms(rate=1, since=date(2020, 1, 1)), date(2021, 3, 1), fee=1)")
    report = replay_in(child, with_attributes(bundle, {names.OUTPUT_TYPE: "subprocess:Popen"}))
    assert "subprocess:Popen is not imported, or is not plain data" in report.notes[0]
    assert report.denied == []


def test_a_target_replaces_the_entrypoint_and_must_be_marked_too(app, child):
    bundle = app.record("desk.greet('you')")
    assert replay_in(child, bundle, target="bank:desk.greet").reproduced
    with pytest.raises(RunreelError, match=r"not marked @runreel\.run"):
        replay_in(child, bundle, target="bank:unmarked")


@pytest.mark.parametrize(
    ("edit", "reason"),
    [
        (("import itertools", "import no_such_package"), "No module named 'no_such_package'"),
        (("desk = Desk()", "search('at import')"), "calls the retriever search while it is imported"),
        (("desk = Desk()", "import sys; sys.argv[1]"), "A replay has no arguments"),
        (("def answer(question", "def answer(text"), "input has question"),
        (('print("looking it up")', "import os; os._exit(7)"), r"ended its process .*status 7"),
    ],
)
def test_an_application_that_cannot_run_leaves_the_replay_undecided(app, tmp_path, edit, reason):
    with pytest.raises(RunreelError, match=reason):
        app.replay_edited(app.record("answer('x')"), tmp_path, edit)


def test_a_replay_that_hangs_is_ended(app, tmp_path):
    with pytest.raises(RunreelError, match=r"did not finish within 0\.5 s"):
        app.replay_edited(
            app.record("answer('x')"), tmp_path, ("desk = Desk()", "time.sleep(99)"), timeout=0.5
        )


def test_a_run_without_an_entrypoint_is_refused(app):
    with pytest.raises(RunreelError, match=r"no step of it is a function marked"):
        replay_offline(app.record("search('x')"), app.folder)


def test_names_that_json_escapes_and_numbers_that_it_lacks_replay(app, child):
    report = replay_in(child, app.record("dumped()"))
    assert report.reproduced, render(report)
    assert '"limit": Infinity, "debt": [NaN, "NaN"]' in report.output


def test_a_document_with_personal_data_is_not_taken_for_a_changed_one(app, child):
    assert replay_in(child, app.record("whom()")).levels.actions.differences == []


@pytest.mark.parametrize(("made", "notes"), [("desk = Desk()", 0), ("a = b = Desk()", 0), ("", 1)])
def test_a_method_runs_on_the_one_instance_or_a_new_one(app, tmp_path, made, notes):
    report = app.replay_edited(app.record("desk.greet('you')"), tmp_path, ("desk = Desk()", made))
    assert (report.reproduced, len(report.notes)) == (True, notes)


@pytest.mark.parametrize(
    ("made", "reason"),
    [("a, b = Desk(), Desk()", "several: bank:a, bank:b"), ("Desk.__init__ = lambda self, db: None", "'db'")],
)
def test_a_method_whose_instance_is_unclear_asks_for_a_target(app, tmp_path, made, reason):
    with pytest.raises(RunreelError, match=f"{reason}.*--target module:instance"):
        app.replay_edited(app.record("desk.greet('you')"), tmp_path, ("desk = Desk()", made))


@pytest.mark.parametrize(
    ("call", "script"),
    [
        ("answer('x')", "import sys\nsaid = answer(sys.argv[1])\nloud = said.upper()\nsys.exit(loud)"),
        ("answer('x')", "def main():\n    answer(input())\nmain()"),
        ("desk.greet('x')", "desk = Desk()\nprint(desk.greet(input()))"),
    ],
)
def test_a_script_with_no_main_guard_replays(app, tmp_path, call, script):
    report = app.replay_edited(app.record(call), tmp_path, ("desk = Desk()", script))
    assert report.reproduced, render(report)
    assert "bank.py starts a run at line" in report.notes[0]


def test_a_write_to_a_private_copy_does_not_read_as_a_fault(app, tmp_path):
    report = app.replay_edited(app.record("careless()"), tmp_path, ("desk = Desk()", "open('app.log', 'a')"))
    assert "On a private copy: write app.log (bank.py:" in render(report)
    assert "Denied" not in render(report)


def test_an_edited_value_in_the_code_diverges_under_the_recording_key(app, tmp_path, monkeypatch):
    bundle = app.record(f"call_back({PHONE!r})")
    monkeypatch.setenv("RUNREEL_MASKING_KEY", "the key of production")
    report = app.replay_edited(bundle, tmp_path, ("244 30 30", "244 30 31"))
    assert (report.reproduced, [d.what for d in report.differences]) == (False, ["value"])
    assert "244 30" not in render(report)


def test_an_address_that_the_application_puts_in_upper_case_replays(app, child):
    report = replay_in(child, app.record("shout('ann@mail.kz')"))
    assert (report.reproduced, report.levels.actions.same) == (True, True), render(report)

import pytest

from runreel.replay import lengths, replay_offline
from tests.replay.recorder import Application

TEXT = "Good morning. Write to me at di@mail.kz about the parcel that was lost on its way to the airport."


@pytest.fixture(scope="module")
def application(tmp_path_factory):
    with Application("lengths", tmp_path_factory.mktemp("lengths")) as application:
        yield application


@pytest.mark.parametrize("call", ["shorten(%r, None, 70)", "shorten(%r, -90, None)", "measure(%r)"])
def test_a_divergence_that_the_lengths_of_stand_ins_cause_is_named(application, call):
    report = replay_offline(application.record(call % TEXT), application.folder)
    assert not report.reproduced
    assert lengths.NOTE in report.notes


@pytest.mark.parametrize("edit", [("end])", 'end] + " Thanks.")'), ("Summary", "Gist")])
def test_an_edit_beside_that_text_is_not_put_down_to_them(application, tmp_path, edit):
    report = application.replay_edited(application.record(f"shorten({TEXT!r}, None, None)"), tmp_path, edit)
    assert not report.reproduced
    assert lengths.NOTE not in report.notes

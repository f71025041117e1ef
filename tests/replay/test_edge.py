"""A replay is compared with the part of the run that it runs again."""

import pytest

from runreel.replay import render, replay_offline
from runreel.replay.diagnostic import Diagnostic
from tests.replay.recorder import Application


@pytest.fixture(scope="module")
def application(tmp_path_factory):
    with Application("edge", tmp_path_factory.mktemp("edge")) as application:
        yield application


@pytest.mark.parametrize("after", ["run.finish('blocked', answer='Not shown.')", "1 / 0"])
def test_how_the_edge_ended_the_run_is_no_divergence(application, after):
    bundle = application.record(f"handle('A bag?', lambda run: {after})")
    report = replay_offline(bundle, application.folder)
    assert bundle.run.outcome != report.outcome == "success"
    assert report.reproduced, render(report)
    assert report.levels.reproduced


def test_how_the_function_ended_it_is_compared(application, tmp_path):
    bundle = application.record("handle('A person, please', lambda run: run.finish('failed'))")
    assert bundle.run.outcome == "failed"
    assert replay_offline(bundle, application.folder).reproduced
    report = application.replay_edited(bundle, tmp_path, ('"person"', '"human"'))
    assert [difference.what for difference in report.differences] == ["outcome", "answer"]


@pytest.mark.parametrize("live", [[], ["look_up", "search"]])
def test_steps_at_the_edge_and_inside_served_tools_are_not_missed_in_diagnostic_mode(application, live):
    bundle = application.record("handle('A bag?', lambda run: None)")
    with Diagnostic(application.folder, live) as session:
        report = session.run(bundle).report
    assert report.reproduced, render(report)

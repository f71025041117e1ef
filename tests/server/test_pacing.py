import threading
from types import SimpleNamespace

from runreel.server import pacing


def busy_for(looks):
    answers = iter([True] * looks + [False])
    return SimpleNamespace(is_busy=answers.__next__, answers=answers)


def test_work_waits_for_as_long_as_ingest_is_heavy(monkeypatch):
    monkeypatch.setattr(pacing, "POLL", 0)
    pacing.give_way(store := busy_for(5), threading.Event(), 10)
    assert list(store.answers) == []


def test_steady_load_or_a_stop_ends_the_wait(monkeypatch):
    (stopping := threading.Event()).set()
    pacing.give_way(stopped := busy_for(5), stopping, 10)
    monkeypatch.setattr(pacing, "LONGEST_REST", 0)
    pacing.give_way(loaded := busy_for(5), threading.Event(), 10)
    assert next(stopped.answers) and next(loaded.answers)

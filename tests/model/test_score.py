from datetime import UTC, datetime, timedelta
from itertools import count

from runreel.model import Score
from runreel.model.score import DIAGNOSIS, standing

_seconds = count()


def score(evaluator="review", version="1", **fields):
    at = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=next(_seconds))
    ids = {"id": at.isoformat(), "run_id": "r", "trace_id": "t", "span_id": "s"}
    return Score(**ids, evaluator=evaluator, version=version, kind="human", created_at=at, **fields)


def test_result_supersedes_only_the_same_scorers_in_whatever_order_they_come():
    first = score(author="a", passed=False)
    other, second = score(author="b", passed=False), score(author="a", passed=True)
    assert standing([second, other, first]) == [other, second]


def test_note_supersedes_nothing():
    scores = [score(passed=False), score(causes=["tool_failure"]), score(explanation="Asked the owner.")]
    assert standing(scores) == scores


def test_latest_version_supersedes_the_others_except_in_a_series():
    old, new = score("tone", "1", passed=False), score("tone", "2", passed=True)
    assert standing([old, new]) == [new]
    assert standing([old, new], every_version=True) == [old, new]


def test_stored_diagnosis_is_no_judgement():
    assert standing([score(DIAGNOSIS, causes=["tool_failure"])]) == []

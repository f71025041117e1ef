from itertools import count

from runreel.store import answers
from runreel.store.answers import Answers


def engine(size=1):
    asked = count()
    return lambda: str(next(asked)).encode().rjust(size)


def test_a_question_is_asked_once_between_writes():
    kept, ask = Answers(), engine()
    assert [kept.to(question, ask) for question in "aba"] == [b"0", b"1", b"0"]
    kept.forget()
    assert kept.to("a", ask) == b"2"


def test_an_answer_that_a_write_overtook_is_not_kept():
    kept = Answers()
    assert kept.to("a", lambda: kept.forget() or b"before") == b"before"
    assert kept.to("a", lambda: b"after") == b"after"


def test_memory_is_bounded():
    kept, ask = Answers(), engine(answers.LARGEST - 10)
    first = [kept.to(str(number), ask) for number in range(9)]
    assert kept.to("8", ask) is first[8]
    assert kept.to("0", ask) != first[0]
    ask = engine(answers.LARGEST)
    assert kept.to("large", ask) != kept.to("large", ask)

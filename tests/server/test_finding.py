import pytest

from runreel.model import Event
from tests.server.samples import sample_run, unique


def found(client, words, app):
    return [run.question for run in client.runs(words, app=app).runs]


def test_id_finds_itself_and_not_its_parts_elsewhere(client):
    app, questions = unique(), ["KZ-204, please", "Is it sku-kz\u2011204?", "KZ-205 in room 204"]
    for question in questions:
        client.send(sample_run(question, app=app))
    assert found(client, "kz-204", app) == questions[1::-1]
    assert len(found(client, "204", app)) == 3


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Салымдарыңыздың мөлшерлемесі", "САЛЫМ мөлшерлеме"),
        ("Что-то с депозитами", "что депозит"),
        ("Τόκος ΚΑΤΆΘΕΣΗΣ", "κατάθεσης"),
        ("ما هو سعر الفائدة؟", "الفائدة"),
        ("İSTANBUL şubesi", "istanbul ŞUBE"),
    ],
)
def test_beginnings_are_found_in_any_script(client, question, words):
    client.send(sample_run(question, app=(app := unique())))
    assert found(client, words, app) == [question]


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ({"note": "from Dana.K@bank.kz"}, "dana.k@bank.kz"),
        ({"note": "call +7 701 234 56 78"}, "+7 701 234 56 78"),
        ({"account_number": "40817810099910004312"}, "40817810099910004312"),
    ],
)
def test_masked_value_is_found_by_the_real_one(client, http, stored, typed):
    app = unique()
    client.send(sample_run("Another", app=app, root={"note": "x@bank.kz, +7 702 765 43 21"}))
    client.send(spans := sample_run("This one", app=app, root=stored))
    assert typed not in http.get(f"/api/v1/runs/{spans[0].trace_id}").text.lower()
    assert found(client, typed, app) == ["This one"]


def test_score_inside_a_span_is_listed_filtered_and_measured(client):
    spans = sample_run(app=(app := unique()))
    result = {"name": "relevance", "score.value": 0.25, "score.label": "off_topic", "explanation": "Rambles"}
    attributes = {f"gen_ai.evaluation.{name}": value for name, value in result.items()}
    spans[4].events.append(Event("gen_ai.evaluation.result", spans[4].end_ns, attributes))
    client.send(spans)
    assert (
        len(client.runs("rambles", app=app, evaluator="relevance", score="off_topic", max_score=0.3).runs)
        == 1
    )
    [figures] = [one for axis in client.metrics(app=app).scores.values() for one in axis]
    assert (figures.evaluator, figures.mean) == ("relevance", 0.25)


@pytest.mark.parametrize("own", [range(14), range(3), (0, 1, 13), (2, 6, 7, 12)])
def test_pages_of_a_search_miss_nothing_however_few_of_the_newest_matches_fit_the_filter(client, own):
    app, word = unique(), unique()
    for number in range(14):
        client.send(sample_run(f"{word} {number}", app=app if number in own else "another"))
    page = client.runs(word, app=app, limit=2)
    questions = [run.question for run in page.runs]
    while page.next:
        page = client.runs(word, app=app, limit=2, cursor=page.next)
        questions += [run.question for run in page.runs]
    assert questions == [f"{word} {number}" for number in reversed(own)]

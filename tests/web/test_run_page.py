import io
import zipfile

import pytest
from playwright.sync_api import expect

import runreel
from runreel.replay import Bundle
from runreel.sdk import capture
from tests.server.samples import sample_run, unique
from tests.support.provider import Answer, Provider

TEXTS = [
    "Interest is paid monthly and added to the balance.",
    "The fee for early withdrawal is 2% of the balance.",
]


@pytest.fixture(scope="module")
def record(server):
    def run(reply, top, feature="fees", lookups=1):
        @runreel.retriever(index="kb")
        def search(query):
            found = [runreel.Document(f"kb-{n}", text, score=1 / n) for n, text in enumerate(TEXTS, 1)]
            runreel.current_step().set(candidates=found)
            return found[:top]

        @runreel.run(feature=feature)
        def answer(question):
            context = "\n".join(document.text for document in search(question))
            for number in range(lookups):
                with runreel.step(f"look-up {number}") as step:
                    step.set(attributes={"found": f"item {number}"})
            messages = [{"role": "system", "content": context}, {"role": "user", "content": question}]
            return (
                client.chat.completions.create(model="gpt-4o-mini", messages=messages)
                .choices[0]
                .message.content
            )

        provider.queue(Answer(text=reply, usage=(1000, 20)))
        with capture() as captured:
            answer("What is the fee for early withdrawal? I am aigerim.s@example.com")
        server.client.send(captured.spans)
        return captured.spans[0].trace_id

    with Provider() as provider:
        client = provider.openai()
        yield run


def test_bad_run_is_understood_without_scrolling(server, record, page, check_page):
    run = record("The fee is 7%.", top=1)
    server.client.score(run, kind="code", evaluator="is_short", version="1", passed=True)
    page.goto(f"/runs/{run}")
    summary = page.locator(".summary")
    for words in ("early withdrawal?", "The fee is 7%.", "Likely wrong", "Retrieval missing", "0.000162 USD"):
        expect(summary).to_contain_text(words)
    assert summary.bounding_box()["y"] + summary.bounding_box()["height"] < 900
    expect(page.locator(".answer mark.unsupported")).to_have_text("7%")
    expect(page.locator("h1 mark.masked")).to_contain_text("@")
    expect(page.locator(".chunks tbody tr")).to_contain_text(["kb-1", "Cut-off", "kb-2"])
    check_page()


def test_one_click_scores_the_run_and_a_note_sits_on_its_step(server, record, page):
    run = record("The fee is 2%.", top=2)
    page.goto(f"/runs/{run}")
    page.get_by_label("Verdict").get_by_role("button", name="Wrong").click()
    expect(page.get_by_label("Verdict").locator(".figure")).to_have_text("Wrong")
    step = page.locator(".step[open]")
    step.get_by_text("Score this step").click()
    step.get_by_text("Reason", exact=True).click()
    step.get_by_label("Reason or note").fill("Too curt <b>")
    page.keyboard.press("Enter")
    expect(page.locator(".step:target")).to_contain_text("Too curt <b>")
    verdict, note = server.client.run(run).scores
    assert (verdict.label, note.label, note.span_id != verdict.span_id) == ("wrong", None, True)


def test_one_click_downloads_a_bundle_or_a_case(record, page, tmp_path):
    run = record("The fee is 7%.", top=1)
    page.goto(f"/runs/{run}")
    for name in ("Bundle", "Promote"):
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        download.value.save_as(tmp_path / name)
    assert Bundle.read(tmp_path / "Bundle").run.run_id == run
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(tmp_path / "Promote").namelist()} == {
        "yaml",
        "jsonl",
        "reel",
    }


def test_run_from_another_library_is_promoted_without_a_bundle(server, page):
    spans = sample_run("A question from elsewhere")
    server.client.send(spans)
    files = zipfile.ZipFile(io.BytesIO(page.request.get(f"/api/v1/runs/{spans[0].trace_id}/case").body()))
    cases, suite = sorted(files.namelist())
    assert b"A question from elsewhere" in files.read(cases)
    assert b"put yours here" in files.read(suite)


def test_one_click_compares_with_a_similar_good_run(record, page, check_page):
    feature = unique()
    good, bad = record("The fee is 2%.", 2, feature), record("The fee is 7%.", 1, feature)
    page.goto(f"/runs/{bad}")
    page.get_by_role("link", name="Compare with a good run").click()
    page.wait_for_url(f"**/compare?a={good}&b={bad}*")
    expect(page.locator("tr.first").first).to_contain_text("search")
    assert page.locator("mark.differs").all_inner_texts()[-2:] == ["2", "7"]
    check_page()


def test_long_run_loads_a_step_when_it_is_opened(record, page):
    page.goto(f"/runs/{record('The fee is 2%.', top=2, lookups=300)}")
    assert "item 250" not in page.content()
    page.get_by_label("Narrow the steps").fill("look-up 250")
    page.locator(".step:visible > summary").click()
    expect(page.locator(".step:visible")).to_contain_text("item 250")

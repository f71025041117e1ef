from datetime import UTC, datetime

from playwright.sync_api import expect

from runreel.model import Span
from tests.server.samples import sample_run, unique
from tests.support.server import Server

MARKUP = '<img src=x onerror="document.title=1"><b>вклад</b>'


def send(server, question, **attributes):
    spans = sample_run(question)
    spans[0].attributes.update(attributes)
    server.client.send(spans)
    return spans[0].trace_id


def test_run_is_found_by_its_words_with_the_keyboard_and_its_text_stays_text(server, page):
    word = f"w{unique()}"
    send(server, f"{word} {MARKUP}")
    page.goto("/")
    page.keyboard.press("/")
    page.keyboard.type(word.upper())
    page.keyboard.press("Enter")
    page.wait_for_url(f"**/?q={word.upper()}*")
    page.wait_for_load_state()
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(f"{word} {MARKUP}")
    assert page.locator("main img").count() == 0


def test_pasted_id_opens_its_run(server, page):
    run = send(server, "A question")
    page.goto(f"/?q={run[:12]}")
    assert page.url.endswith(f"/runs/{run}")


def test_eighteen_rows_fit_on_the_screen(server, page, check_page):
    word = f"w{unique()}"
    server.client.send([span for _ in range(25) for span in sample_run(word)])
    page.goto(f"/?q={word}")
    box = page.locator("tbody tr").nth(17).bounding_box()
    assert box["y"] + box["height"] <= 900
    check_page()


def test_filters_live_in_the_address_and_can_be_removed(server, page):
    word = f"w{unique()}"
    server.client.score(send(server, word), label="wrong", role="support", causes=["tool_failure"])
    send(server, word)
    page.goto(f"/?q={word}&min_latency_ms=0")
    page.get_by_label("Cause").select_option("tool_failure")
    page.wait_for_url("**cause=tool_failure*")
    expect(page.locator("tbody tr")).to_contain_text(["Wrong"])
    page.get_by_title("Remove this filter").click()
    page.wait_for_url(f"**/?q={word}&cause=tool_failure*")


def test_time_is_converted_once_to_the_viewers_zone(server, page):
    start = int(datetime(2024, 3, 1, 23, 30, tzinfo=UTC).timestamp()) * 10**9
    span = Span(unique().rjust(32, "a"), "b" * 16, None, "late", start, start + 1)
    server.client.send([span])
    page.goto(f"/runs/{span.trace_id}")
    expect(page.locator("time").first).to_contain_text("2 Mar 2024, 08:30:00")


def test_empty_project_shows_how_to_begin_and_then_the_first_run_live(tmp_path, page, check_page):
    with Server(tmp_path) as empty:
        page.goto(empty.url)
        expect(page.locator("main")).to_contain_text(f"RUNREEL_URL={empty.url}")
        check_page()
        send(empty, "The very first question")
        expect(page.locator("tbody tr")).to_contain_text(["The very first question"], timeout=30_000)
        page.goto("about:blank")


def test_conversation_reads_as_a_thread(server, page, check_page):
    conversation = f"chat/{unique()}"
    for question in ("First question", "Second question"):
        send(server, question, **{"gen_ai.conversation.id": conversation})
    page.goto(f"/?conversation_id={conversation}")
    page.get_by_role("link", name="thread").first.click()
    expect(page.locator(".message.user .body")).to_have_text(["First question", "Second question"])
    check_page()


def test_unknown_run_gets_a_page_under_the_policy(page):
    reply = page.request.get("/runs/<i>nothing")
    assert reply.status == 404
    assert "&lt;i&gt;nothing" in reply.text()
    assert "default-src 'none'" in reply.headers["content-security-policy"]

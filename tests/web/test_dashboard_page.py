import time
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.server.samples import sample_run, unique

DAY = 86_400 * 10**9


def test_axes_stay_apart_changes_are_marked_and_a_point_leads_to_its_runs(server, page, check_page):
    app = unique()
    for days_ago, release, version in ((3, "1.0", "v1"), (2, "1.0", "v1"), (1, "1.1", "v2")):
        spans = sample_run(f"Asked {days_ago} days ago", app=app)
        shift = time.time_ns() - days_ago * DAY - spans[0].start_ns
        for span in spans:
            span.start_ns, span.end_ns = span.start_ns + shift, span.end_ns + shift
            span.resource["service.version"] = release
        server.client.send(spans)
        server.client.score(
            spans[0].trace_id, kind="code", evaluator="rate", version=version, passed=days_ago > 1
        )
    page.goto(f"/dashboard?app={app}")
    expect(page.locator("[data-periods-in]")).to_contain_text("By day, in Asia/Tokyo")
    expect(page.locator(".marked")).to_contain_text("Release 1.1")
    quality = page.locator("figure", has_text="Quality")
    expect(quality.locator(".legend > span")).to_have_text(["100% rate v1", "0% rate v2"])
    expect(page.locator(".compared").first).to_contain_text("gpt-4o-mini")
    check_page()
    day = (datetime.now(ZoneInfo("Asia/Tokyo")) - timedelta(days=2)).date().isoformat()
    for label in ("From", "Until"):
        page.get_by_label(label).fill(day)
    page.get_by_role("button", name="Show").click()
    expect(page.locator("figure", has_text="without clients").locator("b")).to_have_text("1")
    expect(page.get_by_label("Until")).to_have_value(day)
    page.goto(f"/dashboard?app={app}")
    quality.locator(".series-1 a").click()
    expect(page.locator("a.open")).to_have_text(["Asked 1 days ago"])

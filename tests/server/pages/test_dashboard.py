import re
from datetime import UTC, datetime, timedelta

import pytest

from runreel.client import RunFilter
from runreel.model import attributes as names
from runreel.server.watch.measures import percent
from runreel.store import overview
from tests.server.samples import sample_run

NOW = datetime.now(UTC)


def run(ago=timedelta(), release="1", route=None, **options):
    spans = sample_run(**options)
    shift = int((NOW - ago).timestamp() * 1e9) - spans[0].start_ns
    for span in spans:
        span.start_ns, span.end_ns = span.start_ns + shift, span.end_ns + shift
        span.resource[names.RELEASE] = release
    spans[4].attributes |= {names.ROUTE_REASON: route} if route else {}
    return spans


def dashboard(client, query=""):
    return client.download(f"/dashboard?{query}").decode()


@pytest.mark.parametrize(
    ("apart", "period"),
    [({"seconds": 3}, "second"), ({"minutes": 9}, "minute"), ({"hours": 5}, "hour"), ({"days": 3}, "day")],
)
def test_period_is_fine_enough_to_part_the_runs(project, apart, period):
    project.send(run(timedelta(days=2)), run(timedelta(days=2) + timedelta(**apart)))
    assert f"By {period}," in dashboard(project.client)


def test_only_what_was_not_in_use_before_is_marked_as_a_change(project):
    ages = {34: "rare", 20: "usual", 10: "rare", 5: "new"}
    project.send(*(run(timedelta(days=days), release) for days, release in ages.items()))
    assert re.findall(r">Release (\w+)<", dashboard(project.client)) == ["new"]


def test_dates_choose_the_runs(project):
    project.send(*(run(timedelta(days=days)) for days in (70, 60, 50, 1)))
    since, until = ((NOW - timedelta(days=days)).date() for days in (65, 40))
    page = dashboard(project.client, f"since={since}&until={until}")
    assert re.search(r"<b>(\d+)</b> <span[^>]*>requests", page)[1] == "2"


def test_chart_keeps_the_latest_versions_and_says_that_there_are_more(project):
    ids = project.send(*(run(timedelta(days=9 - version)) for version in range(8)))
    for version, id in enumerate(ids):
        project.client.score(id, kind="code", evaluator="rate", version=f"v{version}", passed=True)
    page = dashboard(project.client)
    assert re.findall(r">rate v(\d)<", page) == list("234567") and "the latest 6 of 8" in page


def test_a_few_failures_never_round_to_all_well():
    assert [percent(share) for share in (1, 0.99961, 0.9999999, 0.872)] == [
        "100%",
        "99.961%",
        "99.999%",
        "87.2%",
    ]


def test_viewer_sees_no_routes_reason(project, viewer):
    project.send(run(route="asked about marmalade"))
    assert "marmalade" in dashboard(project.client)
    page = dashboard(viewer)
    assert "gpt-4o-mini" in page and "marmalade" not in page


def test_compared_figures_are_those_of_the_api(project):
    failed = run(release="2", ms=5000, root={names.OUTCOME: "failed"})
    unpriced = run(route="cheap", ms=300)
    unpriced[4].attributes |= {names.REQUESTED_MODEL: "home-made", names.RESOLVED_MODEL: "home-made"}
    with_tool = run(release="2", route="cheap", ms=1500, root={names.RETRY_OF: failed[0].trace_id})
    with_tool[2].attributes[names.COST] = 0.5
    project.send(run(), run(ms=70), failed, unpriced, with_tool, run(release="")[:2])
    store = project.services.store
    assert any(
        one.retried for one in overview.sightings(store, project.name, RunFilter(), NOW - timedelta(1))
    )
    found = overview.contenders(store, project.name, RunFilter(), 20, retried=True)
    for by in ("model", "route", "release"):
        own = [one for one in found if one.by == by]
        groups = project.client.metrics(by=by).groups
        assert [one.key or None for one in own] == [group.key for group in groups]
        for one, group in zip(own, groups, strict=True):
            assert (one.requests, one.successes) == (group.requests, group.outcomes["success"])
            assert [one.cost, one.cost_per_success, one.p95_ms] == pytest.approx(
                [group.cost.total, group.cost_per_success, group.latency_ms.p95]
            )

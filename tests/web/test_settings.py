import re

import pytest
from playwright.sync_api import expect

from runreel.client import Client
from runreel.client.admin import Admin
from runreel.client.retention import Policies
from runreel.model import attributes as names
from tests.server.samples import sample_run
from tests.support.access import PASSWORD
from tests.support.server import Server

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("settings"), arguments=["--auth", "--no-grpc"]) as running:
        admin = Admin(running.client)
        admin.create_user("root", PASSWORD, owner=True)
        for role in ("viewer", "engineer"):
            admin.create_user(role, PASSWORD)
            admin.set_member(role, role)
        yield running


def sign_in(page, name, path="/settings"):
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(path)
    page.locator("[name=name]").fill(name)
    page.locator("[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(f"**{path}?project=default")


def fill(page, button, **fields):
    press = page.get_by_role("button", name=button, exact=True)
    for name, value in fields.items():
        page.locator("form", has=press).locator(f"[name={name}]").fill(value)
    with page.expect_navigation():
        press.click()


def menu(page):
    return page.get_by_role("navigation", name="Settings").get_by_role("link").all_inner_texts()


def test_admin_sets_terms_and_sampling_and_sees_it_logged(page, server, check_page):
    policies = Policies(server.client)
    sign_in(page, "root")
    fill(page, "Save the terms", content="500")
    expect(page.get_by_role("alert")).to_contain_text("Content cannot outlast metadata")
    expect(page.locator("[name=content]")).to_have_value("500")
    assert "400" in page.faults.pop()
    fill(page, "Save the terms", content="14")
    fill(page, "Save the sampling", percent="7")
    fill(page, "Keep 100%")
    check_page()
    assert policies.retention().content_days == 14
    assert (policies.sampling().rate, policies.sampling().switched) == (0.07, True)
    fill(page, "Back to 7%")
    assert not policies.sampling().switched
    page.goto("/settings/audit?action=policy")
    expect(page.get_by_role("table")).to_contain_text(re.compile(r"content_days 30(\.0)? → 14"))
    check_page()


def test_run_is_held_released_and_erased_from_its_page(page, server, check_page):
    spans = sample_run(root={names.USER_ID: "anna@bank.kz"})
    server.client.send(spans)
    path = f"/runs/{spans[0].trace_id}"
    sign_in(page, "root", path)
    page.get_by_role("button", name="Hold", exact=True).click()
    fill(page, "Hold the run", reason=HOSTILE)
    expect(page.locator("main")).to_contain_text(HOSTILE)
    page.goto("/settings/erasure")
    fill(page, "Find the runs", id="anna@bank.kz")
    expect(page.locator("main")).to_contain_text("Holds keep 1 run")
    page.goto("/settings/holds")
    check_page()
    fill(page, "Release")
    page.goto(path)
    fill(page, "Erase…")
    check_page()
    assert server.client.run(spans[0].trace_id)
    fill(page, "Erase 1 run for good")
    assert server.client.runs().runs == []


def test_price_applies_to_past_runs(page, server, check_page):
    spans = sample_run()
    server.client.send(spans)
    published = server.client.run(spans[0].trace_id).cost.total
    sign_in(page, "root", "/settings/prices")
    fill(page, "Set the model's price", name="gpt-4o*", input="1000", output="1000")
    fill(page, "Set the tool's price", name="get_terms", price="0.5")
    check_page()
    assert server.client.run(spans[0].trace_id).cost.total == pytest.approx(0.62)
    fill(page, "Remove the price of gpt-4o*")
    assert server.client.run(spans[0].trace_id).cost.total == pytest.approx(published + 0.5)


def test_owner_manages_users_members_keys_and_downloads(page, server, check_page):
    admin = Admin(server.client)
    sign_in(page, "root", "/settings/users")
    fill(page, "Create the user", name="dana")
    page.get_by_role("button", name="Manage dana").click()
    fill(page, "Disable")
    check_page()
    assert [user.name for user in admin.users() if user.disabled] == ["dana"]
    page.goto("/settings/members")
    fill(page, "Add", user="dana")
    check_page()
    assert "dana" in [member.user for member in admin.members()]
    page.goto("/settings/keys")
    fill(page, "Create the key", name=HOSTILE)
    check_page()
    with Client(server.url, re.search(r"rr_\w+", page.inner_text("main"))[0]) as client:
        client.send(sample_run())
    fill(page, f"Revoke {HOSTILE}")
    assert admin.keys()[0].revoked_at
    fill(page, "Forbid downloads")
    expect(page.locator("main")).to_contain_text("Forbidden for every role")


def test_viewer_reads_the_policies_and_makes_a_personal_key(page, server, check_page):
    sign_in(page, "viewer")
    assert menu(page) == ["Retention and sampling", "Prices", "Alerts", "Scoring rules", "Your account"]
    assert page.locator("main form").count() == 0
    page.goto("/settings/account")
    fill(page, "Create the key", name="laptop")
    check_page()
    with Client(server.url, re.search(r"rr_\w+", page.inner_text("main"))[0]) as client:
        assert Admin(client).identity().scopes == ["metadata"]


def test_engineer_has_the_switch_and_not_the_terms(page, server):
    Policies(server.client).set_sampling(0.5)
    sign_in(page, "engineer")
    assert page.locator("main").get_by_role("button").all_inner_texts() == ["Keep 100%"]


def test_address_opens_its_run_for_a_browser_that_has_moved_to_another_project(page, server):
    Admin(server.client).create_project("cards")
    server.client.send(spans := sample_run("Handed over"))
    sign_in(page, "root", f"/runs/{spans[0].trace_id}")
    handed = page.url
    page.goto("/?project=cards")
    page.goto(handed)
    expect(page.locator("h1")).to_have_text("Handed over")

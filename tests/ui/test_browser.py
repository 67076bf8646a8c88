import asyncio

import pytest
from playwright.sync_api import expect

from opc_site.teams import services
from opc_site.teams.models import Member, Token
from tests.support.browser import DESKTOP, PHONE, assert_accessible, sign_in
from tests.support.people import PASSWORD

pytestmark = pytest.mark.urls("tests.ui.sample_pages")


@pytest.fixture
def base(live_server, transactional_db):
    return live_server.url


def test_first_person_sets_up_by_keyboard_and_invites_a_second(base, page):
    page.goto(base + services.setup_link_path())
    assert_accessible(page)
    for text, key in [("owner", "Tab"), (PASSWORD, "Tab"), ("Lab", "Enter")]:
        page.keyboard.type(text)
        page.keyboard.press(key)
    page.wait_for_url(f"{base}/")
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("button", name="Create invitation link").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    assert_accessible(page)
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in/")
    page.goto(link)
    page.get_by_label("Username").fill("member")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{base}/")
    assert Member.objects.filter(team__name="Lab").count() == 2


def test_removing_a_member_on_a_phone_asks_first(base, page, owner, member):
    page.set_viewport_size(PHONE)
    sign_in(page, base, "owner")
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Settings").click()
    row, dialog = page.locator(".item", has_text="member: Member"), page.get_by_role("dialog")
    row.locator("summary").click()
    row.get_by_role("button", name="Remove from team").click()
    expect(dialog).to_contain_text("Remove member?")
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    assert Member.objects.count() == 2
    row.get_by_role("button", name="Remove from team").click()
    dialog.get_by_role("button", name="Remove from team").click()
    expect(page.get_by_role("status")).to_contain_text("Removed member.")
    assert Member.objects.get() == owner
    page.goto(f"{base}/settings/account/")
    expect(page.get_by_role("link", name="Account")).to_be_in_viewport(ratio=0.9)


def test_sending_twice_and_reloading_make_one_token(base, page, owner):
    sign_in(page, base, "owner", then="/settings/tokens/")
    page.get_by_label("Token name").fill("script")
    sent = page.get_by_label("Token name").evaluate(
        """({form}) => {
            let sent = 0;
            window.addEventListener("submit", (event) => (sent += !event.defaultPrevented));
            form.requestSubmit();
            form.requestSubmit();
            return sent;
        }"""
    )
    expect(page.get_by_text("Your new token")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Your new token")).to_be_hidden()
    assert sent == Token.objects.count() == 1


def test_components_are_accessible_wide_and_narrow_light_and_dark(base, page, owner):
    sign_in(page, base, "owner")
    expect(page.get_by_label("Name")).to_be_focused()
    for size, scheme in [(DESKTOP, "light"), (PHONE, "dark")]:
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        assert_accessible(page)


def test_failed_htmx_request_shows_a_toast_and_leaves_the_page_alone(base, page, page_problems, owner):
    sign_in(page, base, "owner")
    page.get_by_label("Name").fill("half typed")
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("status")).to_contain_text("This run has ended.")
    page.get_by_role("button", name="Open").click()
    expect(page.get_by_role("status")).to_contain_text("It may have been deleted")
    page.context.set_offline(True)
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("status")).to_contain_text("OPC did not answer")
    expect(page.get_by_label("Name")).to_have_value("half typed")
    assert "404" in page_problems[0]
    page_problems.clear()


def test_admin_works_under_the_content_security_policy(base, page, operator):
    sign_in(page, base, "operator", then="/admin/teams/member/add/")
    with page.expect_popup() as opened:
        page.locator("#add_id_team").click()
    opened.value.get_by_label("Name").fill("Lab")
    opened.value.get_by_label("Slug").fill("lab")
    opened.value.get_by_role("button", name="Save").click(no_wait_after=True)
    expect(page.locator("#id_team option:checked")).to_have_text("Lab")


def test_open_browser_leaves_asyncio_usable(page):
    page.set_content("<p>Open</p>")
    assert asyncio.run(asyncio.sleep(0, "done")) == "done"

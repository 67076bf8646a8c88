from playwright.sync_api import expect

from company.organizations import organizations_of
from tests.support.browser import PHONE, assert_accessible, sign_in


def test_a_report_is_added_on_the_chart_with_an_agent_found_by_search(page, live_server, team, member):
    sign_in(page, live_server.url, "member", then="/organizations/")
    page.get_by_role("link", name="Content team", exact=True).click()
    page.get_by_role("link", name="Add a role below : Writer").click()
    page.get_by_label("Title").fill("Fact checker")
    page.get_by_label("Search agents").fill("weakest assumption")
    expect(page.get_by_role("radio")).to_have_count(1)
    page.keyboard.press("Enter")
    page.set_viewport_size(PHONE)
    assert_accessible(page)
    page.get_by_role("button", name="Add role").click()
    expect(page.locator("#org-role-writer #org-role-fact-checker")).to_contain_text("Skeptic")
    assert_accessible(page)

    page.get_by_role("link", name="Edit Writer").click()
    page.get_by_role("button", name="Remove role").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove role").click()
    page.get_by_role("link", name="Give it a goal").click()
    expect(page.get_by_role("radio", name="Content team")).to_be_checked()
    roles = organizations_of(team).get(slug="content-team").chart.roles
    assert roles.get(slug="fact-checker").reports_to == "managing-editor"

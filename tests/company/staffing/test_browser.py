from playwright.sync_api import expect

from tests.company.staffing.test_recruiting import DRAFT, recruiter_says
from tests.support.browser import PHONE, assert_accessible


def test_a_goal_is_staffed_on_the_chart_and_its_feedback_becomes_a_lesson(stage, page):
    stage.model.script = recruiter_says(DRAFT)
    stage.open(page, "/")
    page.locator("#text").fill("Announce the launch.")
    page.get_by_role("radio", name="A new company").check()
    page.get_by_role("button", name="Start").click()
    expect(page.locator(".ask")).to_contain_text("fetch_url", timeout=60_000)
    page.get_by_role("link", name="Add a role below : Lead").click()
    page.get_by_role("radio", name="Skeptic").check()
    page.get_by_role("button", name="Add role").click()
    expect(page.locator(".ask .org-role")).to_have_count(3)
    page.set_viewport_size(PHONE)
    assert_accessible(page)
    page.get_by_label("For this session only").check()
    page.get_by_role("button", name="Confirm and start").click()

    page.get_by_role("button", name="Send back").wait_for()
    page.locator(".ask:not(.closed) textarea").fill("Name the date.")
    with page.expect_response(lambda response: response.request.method == "POST"):
        page.get_by_role("button", name="Send back").click()
    page.goto(f"{stage.url}/agents/opc-project-lead/")
    expect(page.get_by_text("0 accepted, 1 sent back")).to_be_visible()
    page.get_by_role("link", name="Edit : Name the date.").click()
    page.get_by_label("In the team's playbook").check()
    page.get_by_role("button", name="Save lesson").click()
    page.get_by_role("link", name="Playbook").click()
    expect(page.locator(".lesson")).to_contain_text("Name the date.")
    assert_accessible(page)
    page.get_by_role("link", name="Edit : Name the date.").click()
    page.get_by_role("button", name="Delete").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    page.get_by_text("No lessons yet").wait_for()

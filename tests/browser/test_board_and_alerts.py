import threading

from playwright.sync_api import expect

from tests.browser.studio import Studio, start
from tests.browser.test_company import card, press
from tests.support.browser import PHONE, assert_accessible
from tests.support.model_server import say

# The desktop's own notifications and permission prompt are out of a test's reach, so this stands in for them.
RECORDER = """
window.shown = [];
window.Notification = class {
  static get permission() { return localStorage.permission ?? "default"; }
  static async requestPermission() { return (localStorage.permission = "granted"); }
  constructor(title) { shown.push(title); }
};
"""


def test_cards_move_by_dragging_and_by_keyboard(stage, page):
    stage.model.script = Studio()
    stage.open(page, f"/runs/{start(stage.api)}/board/")
    design, dialog = card(page, "Design the layout"), page.get_by_role("dialog")
    expect(design).to_contain_text("Three plans side by side")
    expect(card(page, "Compare rival prices")).to_contain_text("The request was refused")

    design.drag_to(page.locator(".column.to_do h3"))
    expect(design).to_contain_text("Paused")
    design.drag_to(page.locator(".column.done h3"))
    expect(dialog).to_contain_text("This is final.")
    assert_accessible(page)
    press(dialog, "Go back")

    design.get_by_role("button").press("Enter")
    expect(dialog.locator("summary").first).to_be_focused()
    page.keyboard.press("Enter")
    dialog.get_by_role("button", name="Resume").press("Enter")
    expect(design).not_to_contain_text("Paused")
    expect(design.locator(":focus")).to_have_count(1)


def test_the_tab_counts_and_notifies_and_usage_is_read_on_a_phone(stage, page):
    page.add_init_script(RECORDER)
    release = threading.Event()
    stage.model.script = lambda request: say("Yes.").after(release)
    run_id = stage.api.ask("Should we?", manager="writer")
    stage.open(page, "/settings/account/")
    press(page, "Turn on")
    expect(page.get_by_role("button", name="Turn off")).to_be_visible()

    stage.api.post(f"runs/{run_id}/stop/", {})
    expect(page).to_have_title("(1) Account · OPC")
    release.set()
    stage.api.post(f"runs/{run_id}/resume/", {})
    page.wait_for_function("() => shown.length")
    assert page.evaluate("shown") == ["Completed: Should we?"]
    expect(page).to_have_title("Account · OPC")

    page.get_by_role("link", name="Usage").click()
    page.set_viewport_size(PHONE)
    expect(page.get_by_role("img", name="Tokens by day").locator("rect").last).to_be_visible()
    assert_accessible(page)

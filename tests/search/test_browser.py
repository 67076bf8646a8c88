import re

from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_accessible


def tidy(api, tools):
    api.request("PATCH", "agents/opc-finance-lead/", {"tools": tools})
    for document in api.get("knowledge/")["results"]:
        api.request("DELETE", f"knowledge/{document['id']}/")


def test_knowledge_is_added_and_found_by_keyboard(stage, page):
    stage.cleanup.callback(tidy, stage.api, stage.api.get("agents/opc-finance-lead/")["tools"])
    stage.open(page, "/inbox/")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keyboard shortcuts")).to_be_visible()
    assert_accessible(page)
    page.keyboard.press("Escape")
    page.keyboard.type("gk")
    page.wait_for_url("**/knowledge/")

    handbook = {"name": "handbook.md", "mimeType": "text/plain", "buffer": "# Refunds\n退款政策".encode()}
    page.locator("[type=file]").set_input_files(handbook)
    page.get_by_role("link", name="Choose agents").click()
    page.get_by_label("Finance lead").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("1 agent can search this: Finance lead")).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.type("/c?")
    expect(page.get_by_label("Search knowledge")).to_have_value("c?")

    # Enter comes before the options do.
    page.keyboard.press("Control+k")
    page.keyboard.type("new note\n")
    page.wait_for_url("**/knowledge/new/")

    page.set_viewport_size(PHONE)
    page.keyboard.press("Control+k")
    page.keyboard.type("退款")
    expect(page.get_by_role("option", selected=True)).to_contain_text("handbook.md")
    assert_accessible(page)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile("/search/"))
    expect(page.locator("mark")).to_have_text("退款")
    page.get_by_label("Search everything").press("Escape")
    page.keyboard.type("j\n")
    expect(page.get_by_role("heading", name="handbook.md")).to_be_visible()

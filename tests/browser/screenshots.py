"""Takes the README's screenshots, of a real server with a scripted model.

uv run pytest tests/browser/screenshots.py
"""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.showcase import Showcase
from tests.support.browser import sign_in
from tests.support.server import PASSWORD, USER

FOLDER = Path(__file__).parents[2] / "docs" / "screenshots"
PATIENCE = 120_000


@pytest.mark.timeout(600)
def test_take_screenshots(site, model_server, page):
    def take(name, scheme="light"):
        page.emulate_media(color_scheme=scheme)
        page.mouse.move(0, 0)
        page.screenshot(path=FOLDER / f"{name}.png", animations="disabled")

    def watch(run_id):
        page.goto(f"{server.url}/sessions/{server.api.get(f'runs/{run_id}/')['session']}/")

    # The scripted server answers to any name, and this one has a list price.
    server = site.serve(OPC_MODEL="openai:gpt-4o")
    model_server.script = showcase = Showcase(pace=1)
    page.context.set_default_timeout(PATIENCE)
    page.set_viewport_size({"width": 1280, "height": 920})
    sign_in(page, server.url, USER, PASSWORD)

    watch(showcase.start_roundtable(server.api))
    page.wait_for_selector(".receipt")
    take("roundtable")

    watch(showcase.start_company(server.api))
    expect(page.locator(".board")).to_contain_text("Totals are grouped", timeout=PATIENCE)
    take("board")

    showcase.finish.set()
    page.get_by_role("button", name="Accept", exact=True).wait_for()
    take("delivery", "dark")

    page.get_by_role("link", name="Timeline").click()
    page.wait_for_url("**/timeline/")
    take("timeline", "dark")

from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_accessible
from tests.support.model_server import call, fail

TABLE = {"manager": "opc-moderator", "seats": ["opc-analyst"]}


def script(request):
    if request.last.count("Unclear"):
        return call("dispatch", mode="clarification", question="Which market?")
    if request.last.count("Doomed"):
        return fail(401)


def test_everything_that_waits_is_answered_by_keyboard(stage, page):
    stage.model.script = script
    stage.open(page, "/inbox/")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    runs = [
        stage.api.finished(stage.api.ask(text, **settings))["id"]
        for text, settings in [
            ("Unclear", TABLE),
            ("Costly", {"manager": "opc-generalist", "budget_tokens": 10}),
            ("Doomed", {"manager": "opc-generalist"}),
        ]
    ]
    expect(page.locator(".ask")).to_have_count(3)
    expect(page.locator("#inbox-count")).to_have_text("3")
    page.set_viewport_size(PHONE)
    assert_accessible(page)
    stage.model.script = lambda request: None

    def keys(*names):
        for name in names:
            page.keyboard.press(name)

    keys("j", "j", "k", "Tab", "Tab", "j", "k", "Control+Enter")
    expect(page.locator(".ask")).to_have_count(2)
    expect(page.locator(".ask").first).to_be_focused()
    keys("Tab", "Tab", "Control+a", "9", "9", "9", "9", "9", "Enter")
    expect(page.locator(".ask")).to_have_count(1)
    expect(page.locator(".ask")).to_be_focused()
    keys("Tab", "Tab", "Enter")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()

    finished = [stage.api.finished(run) for run in runs]
    assert [run["status"] for run in finished] == ["completed"] * 3
    assert stage.api.get(f"runs/{runs[0]}/checkpoints/")["results"][0]["text"] == "jk"


def test_text_outlives_a_checkpoint_that_somebody_else_answers(stage, page):
    stage.model.script = script
    run = stage.api.finished(stage.api.ask("Unclear", **TABLE))
    stage.open(page, "/inbox/")
    page.get_by_label("Your answer").fill("The EU")
    stage.model.script = lambda request: None
    checkpoint = stage.api.get(f"runs/{run['id']}/checkpoints/")["results"][0]
    stage.api.post(f"checkpoints/{checkpoint['id']}/respond/", {"text": "The US"})

    expect(page.get_by_text("no longer active")).to_be_visible()
    page.keyboard.type(" first")
    expect(page.get_by_label("Your answer")).to_have_value("The EU first")
    stage.api.finished(run["id"])
    page.get_by_role("button", name="Send it as a message").click()
    expect(page.locator(".ask")).to_have_count(0)
    assert "The EU first" in [each["goal"] for each in stage.api.get("runs/")["results"]]

import threading

from playwright.sync_api import expect

from tests.support.browser import PHONE, assert_accessible
from tests.support.model_server import call, say


def test_a_question_streams_from_three_seats_to_an_answer_with_dissent(stage, page):
    seats, answer = threading.Event(), threading.Event()

    def script(request):
        if "submit_findings" in request.tools:
            return call("submit_findings", summary="Raise prices. " * 20 + "That is all.").after(seats)
        if "submit_cross_review" in request.tools:
            return call(
                "submit_cross_review", agreements=["Test it."], disagreements=["Expert 2 forgets churn."]
            )
        return say("Raise them slowly, and watch what happens next.").after(answer)

    stage.model.script = script
    stage.open(page, "/")
    assert_accessible(page)
    page.get_by_label("What should your agents work on?").fill("Should we raise prices?")
    for name in ("prices.csv", "wrong.csv"):
        page.get_by_label("Attach").set_input_files({"name": name, "mimeType": "text/csv", "buffer": b"a,b"})
    page.get_by_role("button", name="Remove wrong.csv").click()
    page.get_by_label("Second opinion").check()
    page.get_by_label("What should your agents work on?").press("Control+Enter")

    expect(page.locator(".seat [data-turn]")).to_contain_text(["Raise prices."] * 3, timeout=20_000)
    expect(page.locator(".status")).to_contain_text("Analyst, Skeptic and Strategist are answering.")
    expect(page.locator(".said .file")).to_have_text(["prices.csv"])
    assert len({seat.bounding_box()["y"] for seat in page.locator(".seat").all()}) == 1
    assert "That is all." not in page.content()

    seats.set()
    expect(page.locator(".answer [data-turn]")).to_contain_text("Raise them slowly", timeout=20_000)
    answer.set()
    expect(page.locator(".receipt")).to_contain_text("7 model calls", timeout=20_000)
    expect(page.locator(".answer")).to_contain_text("watch what happens next.")
    expect(page.locator(".beside .dissent")).to_contain_text("Analyst: Skeptic forgets churn.")
    assert page.locator(".answer").bounding_box()["y"] < page.locator(".seats").bounding_box()["y"]
    assert_accessible(page)
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark", reduced_motion="reduce")
    assert_accessible(page)


def test_home_and_the_sidebar_follow_a_run_that_starts_elsewhere(stage, page):
    hold = threading.Event()
    stage.model.script = lambda request: call("dispatch", mode="clarification", question="Which?").after(hold)
    stage.open(page, "/")
    stage.api.ask("Pick one", manager="opc-moderator", seats=["opc-analyst"])
    expect(page.locator("#overview-running")).to_contain_text("Pick one")
    expect(page.locator("#recent-sessions")).to_contain_text("Pick one")
    hold.set()
    expect(page.locator("#overview-waiting")).to_contain_text("Which?")
    expect(page.locator("#inbox-count")).to_have_text("1")
    expect(page.locator("#overview-running")).to_have_count(0)

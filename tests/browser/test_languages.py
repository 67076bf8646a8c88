import threading

from playwright.sync_api import expect

from tests.support.model_server import say


def test_two_readers_of_one_run_each_get_their_own_language_live(stage, page):
    finish = threading.Event()
    stage.model.script = lambda request: say("One two three four").after(finish)
    run = stage.api.ask("Count.", manager="opc-generalist")
    english, chinese = page, page.context.new_page()
    chinese.set_extra_http_headers({"Accept-Language": "zh-CN"})
    for reader in (english, chinese):
        stage.watch(reader, run)
    expect(english.locator(".status")).to_contain_text("is answering.")
    expect(chinese.locator(".status")).to_contain_text("正在作答。")

    finish.set()
    expect(english.locator(".status")).to_contain_text("Answered in")
    expect(chinese.locator(".status")).to_contain_text("已回答，用时")
    expect(english.locator(".receipt")).to_contain_text("Written by OPC")
    expect(chinese.locator(".receipt")).to_contain_text("由 OPC 生成")

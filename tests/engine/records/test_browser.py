import pytest
from playwright.sync_api import expect

from tests.engine.records.visiting import PNG, url
from tests.support.browser import PHONE, assert_accessible, sign_in
from tests.support.runs import ask, wait_for


# The live server is WSGI, which reads a streamed download whole.
@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_files_are_uploaded_and_a_run_is_read_on_a_phone(page, live_server, worker, roundtable, monkeypatch):
    monkeypatch.setattr("opc_site.limits.UPLOAD_BYTES", 2**20)
    session = roundtable("a", "b")
    wait_for(ask(session), "completed")
    page.set_viewport_size(PHONE)
    sign_in(page, live_server.url, "owner", then=url("session-files", session))

    def choose(**contents):
        files = [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in contents.items()]
        page.get_by_label("Upload files").set_input_files(files)

    choose(huge=bytes(2**20 + 1))
    expect(page.get_by_role("alert")).to_contain_text("at most 1 MB, so split or leave out: huge")
    choose(picture=PNG, one=bytes(2**20), two=bytes(2**20))
    expect(page.locator(".files li")).to_have_count(3)
    assert_accessible(page)
    page.get_by_role("link", name="picture").click()
    expect(page.get_by_role("img", name="picture")).to_have_js_property("naturalWidth", 1)

    page.get_by_role("link", name="Timeline").click()
    assert_accessible(page)
    page.get_by_role("link", name="chair choosing experts").click()
    expect(page.get_by_text("Scripted reason.")).to_be_visible()
    assert_accessible(page)

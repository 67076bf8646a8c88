"""A real Chromium. A page that logs an error, or asks another host for anything, fails its test."""

import asyncio
import shutil
from functools import wraps
from inspect import getmembers, isclass, isfunction
from urllib.parse import urlsplit

import pytest

from tests.support.needs import need
from tests.support.people import PASSWORD

PROGRAMS = ["chromium", "chromium-browser", "google-chrome"]
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]
# In milliseconds, for a loaded machine. Only a failure waits this long.
PATIENCE = 45_000
DESKTOP = {"width": 1440, "height": 900}
PHONE = {"width": 390, "height": 844}


def confine(loop, patch):
    """Playwright leaves its loop marked as running between calls, which the ORM and asyncio.run refuse.

    This marks it only for the length of each call.
    """
    from playwright._impl import _sync_base
    from playwright.sync_api import _generated

    def with_loop(function):
        @wraps(function)
        def call(*args, **kwargs):
            outer = asyncio._get_running_loop()
            asyncio._set_running_loop(loop)
            try:
                return function(*args, **kwargs)
            finally:
                asyncio._set_running_loop(outer)

        return call

    for holder, name in [(_sync_base, "wait_for_future"), (_sync_base.EventContextManager, "__enter__")]:
        patch.setattr(holder, name, with_loop(getattr(holder, name)))
    for _, kind in getmembers(_generated, isclass):
        if issubclass(kind, _sync_base.SyncBase):
            for name, method in list(vars(kind).items()):
                if isfunction(method) and not name.startswith("_"):
                    patch.setattr(kind, name, with_loop(method))
    asyncio._set_running_loop(None)


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    need(program, "Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        loop = asyncio.get_running_loop()
        confine(loop, patch)
        chromium = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield chromium
        chromium.close()
        asyncio._set_running_loop(loop)


@pytest.fixture
def page_problems():
    """What went wrong in `page`. A test that expects an error checks this list and clears it."""
    return []


@pytest.fixture
def page(browser, page_problems):
    yield from _watched_page(browser, page_problems)


@pytest.fixture
def other_page(browser, page_problems):
    """As in somebody else's browser: it shares no cookie with `page`."""
    yield from _watched_page(browser, page_problems)


def _watched_page(browser, page_problems):
    def logged(message):
        # Chromium also logs a 4xx answer to a form, which is how a page says no.
        refused = "status of 4" in message.text and "status of 404" not in message.text
        if message.type == "error" and not refused:
            page_problems.append(f"{message.text} ({message.location['url']})")

    def requested(request):
        if urlsplit(request.url).hostname not in (None, "localhost", "127.0.0.1"):
            page_problems.append(f"Asked another host for {request.url}")

    context = browser.new_context(viewport=DESKTOP, permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(PATIENCE)
    context.on("console", logged)
    context.on("weberror", lambda error: page_problems.append(str(error.error)))
    context.on("request", requested)
    yield context.new_page()
    context.close()
    assert not page_problems


def sign_in(page, base_url, username, password=PASSWORD, *, then="/"):
    page.goto(f"{base_url}/sign-in/?next={then}")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda url: "/sign-in/" not in url)


def assert_accessible(page):
    """No serious axe finding, and nothing that makes the page scroll sideways."""
    from axe_playwright_python.sync_playwright import Axe

    # Halfway through a change of colour scheme, text and background are both grey.
    page.evaluate("document.getAnimations().filter(a => a instanceof CSSTransition).forEach(a => a.finish())")
    findings = [
        f"{finding['id']}: {node['html']} {node['failureSummary']}"
        for finding in Axe().run(page).response["violations"]
        if finding["impact"] in ("serious", "critical")
        for node in finding["nodes"]
    ]
    assert not findings, "\n".join(findings)
    assert page.evaluate("document.documentElement.scrollWidth - innerWidth") <= 0

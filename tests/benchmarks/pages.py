"""Pages as the server sends them, without their styles and scripts."""

import time
from http.cookiejar import CookieJar
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from tests.benchmarks.workloads import Failure
from tests.support.server import PASSWORD, USER


class Browser:
    def __init__(self, url):
        self.url, self.cookies = url, CookieJar()
        self.opener = build_opener(HTTPCookieProcessor(self.cookies), ProxyHandler({}))

    def sign_in(self):
        self.seconds("sign-in/")
        token = next(cookie.value for cookie in self.cookies if cookie.name == "csrftoken")
        form = urlencode({"username": USER, "password": PASSWORD, "csrfmiddlewaretoken": token})
        self.opener.open(f"{self.url}/sign-in/", form.encode(), timeout=60).close()

    def seconds(self, path):
        started, url = time.perf_counter(), f"{self.url}/{path}"
        with self.opener.open(url, timeout=60) as response:
            response.read()
        if response.url != url:
            raise Failure(f"{url} led to {response.url}")
        return time.perf_counter() - started

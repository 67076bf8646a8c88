import asyncio
import gzip
import itertools
import re
import time
from contextlib import suppress

import psutil
import pytest

from opc_site import limits
from opc_site.tools.registry import load_tools
from opc_site.tools.tool import Effect, Risk, ToolError
from tests.support.tool_calls import pdf_with
from tests.support.waiting import eventually

ARTICLE = """<html><head><meta charset="windows-1252"><title>Café</title><style>p {color: red}</style></head>
<body><nav>Home | About</nav><h1>Prices</h1><script>track()</script><p hidden>Unseen</p>
<p>Crème &amp; <a href="../menu">the menu</a><img src="data:image/png;base64,AAAA" alt="A cup"></p>
</body></html>"""


@pytest.fixture
def fetch(use):
    return lambda url, **arguments: use("fetch_url", url=url, **arguments)


def test_both_web_tools_are_look_ups_that_can_be_repeated(team):
    tools = load_tools(team.id, ["fetch_url", "web_search"]).known.values()
    assert [(t.effect, t.risk, t.looks_up, t.idempotent) for t in tools] == [
        (Effect.EXTERNAL, Risk.R2, True, True)
    ] * 2


def test_a_page_becomes_readable_text_with_full_links(fetch, site):
    url = site.page("/news/today", ARTICLE.encode("cp1252"), "text/html")
    assert fetch(site.page("/latest", status=302, Location="/news/today")).text == (
        f"URL: {url}\nTitle: Café\n\n# Prices\n\nCrème & [the menu](http://{site.host}/menu)[image: A cup]"
    )


def test_a_page_that_never_closes_its_tags_is_read(fetch, site):
    assert "The end" in fetch(site.page("/", "<div><font>" * 1000 + "The end", "text/html")).text


@pytest.mark.parametrize(
    ("content", "kind", "text"),
    [
        ('{"city": "Zürich"}'.encode(), "application/json", '{"city": "Zürich"}'),
        ("你好".encode("gbk"), "text/plain; charset=gbk", "你好"),
        ("\ufeffa,b".encode(), "text/csv; charset=nonsense", "a,b"),
        (b"a\0b", "text/plain; charset=utf-8", "a\ufffdb"),
        (b"plain-", "text/plain; charset=punycode", "plain-"),
        (b"", "text/plain", "[No text.]"),
    ],
)
def test_text_is_read_in_its_own_encoding(fetch, site, content, kind, text):
    assert fetch(site.page("/", content, kind)).text.partition("\n")[2] == text


def test_a_pdf_gives_its_text_and_other_files_say_what_they_are(fetch, site):
    assert (
        "Annual report" in fetch(site.page("/", pdf_with("Annual report"), "application/octet-stream")).text
    )
    with pytest.raises(ToolError, match="damaged"):
        fetch(site.page("/", b"%PDF-1.7 and no more", "application/pdf"))
    with pytest.raises(ToolError, match="image/png, 500 bytes"):
        fetch(site.page("/", bytes(500), "image/png"))


def test_a_long_text_is_read_in_parts_that_reach_the_model_whole(fetch, site):
    whole, read, offset = "".join(f"{n}é " for n in range(15_000)), "", 0
    url = site.page("/", whole)
    while offset is not None:
        text = fetch(url, offset=offset).text
        assert len(text.encode()) <= limits.TOOL_RESULT_BYTES
        read += text.split("\n")[1]
        more = re.search(r"offset=(\d+)", text)
        offset = more and int(more[1])
    assert read == whole


def test_stopping_a_fetch_ends_its_parser(site, team):
    url = site.page("/", "<p>a" * 2_000_000, "text/html")
    tool = load_tools(team.id, ["fetch_url"]).known["fetch_url"]

    def parsers():
        with suppress(psutil.NoSuchProcess):
            return [child for child in psutil.Process().children() if url in child.cmdline()]

    async def stop_while_parsing():
        task = asyncio.create_task(tool.run(None, {"url": url}))
        (parser,) = await asyncio.to_thread(eventually, parsers)
        # Frozen, it cannot end by finishing.
        parser.suspend()
        task.cancel()
        return parser

    parser = asyncio.run(stop_while_parsing())
    eventually(lambda: not parser.is_running())


def test_an_error_status_fails_with_what_the_server_said(fetch, site):
    outcome = fetch(site.page("/", "No such article", status=404))
    assert outcome.failed and "HTTP 404" in outcome.text and "No such article" in outcome.text


def test_size_time_and_redirects_are_bounded(fetch, site, monkeypatch):
    with pytest.raises(ToolError, match="larger than 10 MB"):
        fetch(site.page("/endless", itertools.repeat(bytes(65_536))))
    with pytest.raises(ToolError, match="larger than 10 MB"):
        fetch(site.page("/packed", gzip.compress(bytes(limits.FETCH_BYTES + 1)), Content_Encoding="gzip"))
    with pytest.raises(ToolError, match="more than 10 redirects"):
        fetch(site.page("/loop", status=302, Location="/loop"))
    with pytest.raises(ToolError, match="cut off"):
        fetch(site.page("/short", "Half", Content_Length="100"))
    monkeypatch.setattr(limits, "FETCH_SECONDS", 0.2)
    with pytest.raises(ToolError, match=r"within 0\.2 seconds"):
        fetch(site.page("/slow", (time.sleep(0.02) or b"." for _ in itertools.count())))


def test_private_addresses_are_refused_after_dns_and_redirects(fetch, site, private_site):
    url = private_site.page("/", "Internal")
    for address in (url, url.replace("127.0.0.1", "localhost"), site.page("/", status=302, Location=url)):
        with pytest.raises(ToolError, match="OPC_ALLOW_HOSTS"):
            fetch(address)
    assert private_site.requests == []


def test_only_http_addresses_are_fetched(fetch, site, tmp_path):
    (tmp_path / "note").write_text("Local")
    file = (tmp_path / "note").as_uri()
    for address in (file, "", "no address", "http://", "http://[", site.page("/", status=302, Location=file)):
        with pytest.raises(ToolError, match="http"):
            fetch(address)

import codecs
import random
import re

import pytest

from opc_site import limits
from opc_site.tools.tool import ToolError
from tests.support.tool_calls import memory_below

READ_ON = re.compile(r"\n\[Lines .* Read on with offset=(\d+)\.\]\Z")


def test_a_range_says_how_to_read_on(desk):
    desk.upload("a.txt", b"one\ntwo\nthree\nfour")
    assert desk.read("a.txt") == "one\ntwo\nthree\nfour"
    assert READ_ON.split(desk.read("a.txt", offset=2, limit=2)) == ["two\nthree\n", "4", ""]
    assert desk.read("a.txt", offset=4, limit=1) == "four"
    assert desk.read("a.txt", offset=9) == "[The file ends before line 9.]"
    with pytest.raises(ToolError, match="line number"):
        desk.read("a.txt", offset=-1)


@pytest.mark.parametrize("line", ["a line\n", "no line end at all ", "😀"])
def test_reading_on_gives_the_whole_file_in_pages_that_fit(desk, line):
    content = "".join(f"{number}{line}" for number in range(15_000))
    desk.upload("big.txt", content.encode())
    pages, offset = [], 1
    while offset:
        text = desk.read("big.txt", offset=offset)
        assert len(text.encode()) <= limits.TOOL_RESULT_BYTES
        page, *following = READ_ON.split(text)
        pages.append(page)
        offset = following and int(following[0])
    assert "".join(pages) == content


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (codecs.BOM_UTF32_LE, "utf-32-le"),
    ],
)
def test_text_is_read_and_searched_however_it_was_saved(desk, mark, encoding):
    desk.upload("prices.csv", mark + "name;price\r\ncafé;3 €\r\n".encode(encoding))
    assert desk.read("prices.csv") == "name;price\ncafé;3 €\n"
    assert desk.search("CAFÉ") == "prices.csv:2: café;3 €"


def test_bytes_that_are_not_text_do_not_fail(desk):
    desk.upload("mixed.txt", "é ".encode() + b"\xff \x00 end")
    desk.upload("noise.bin", random.Random(1).randbytes(5000))
    assert desk.read("mixed.txt") == "é \ufffd \ufffd end"
    binary = desk.call("read_file", path="noise.bin")
    assert (binary.text, binary.failed) == ("noise.bin (5,000 bytes) is a binary file.", False)


def test_100_mb_on_one_line_is_uploaded_read_searched_and_previewed_in_bounded_memory(desk):
    block = b"x" * limits.MB
    with memory_below(8):
        desk.workspace.save_upload("giant.txt", [*[block] * 99, block[:-6] + b"needle"])
        assert READ_ON.search(desk.read("giant.txt"))
        number = int(desk.search("needle").split(":")[1])
        assert desk.read("giant.txt", offset=number).endswith("xneedle")
        assert "preview ends here" in desk.workspace.preview("giant.txt")


def test_listing_is_paged_and_passes_over_generated_folders_unless_asked(desk):
    (desk.workspace.create() / ".git").mkdir()
    (desk.root / ".git/config").write_text("abc")
    for number in range(501):
        (desk.root / f"{number:03}.txt").touch()
    first = desk.call("list_files").text.splitlines()
    assert (first[0], len(first)) == ("000.txt (0 bytes)", 501)
    assert "offset=501" in first[-1]
    assert desk.call("list_files", offset=501).text == "500.txt (0 bytes)"
    assert desk.call("list_files", path=".git").text == ".git/config (3 bytes)"

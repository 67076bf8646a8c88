import asyncio
import codecs
import hashlib

import pytest

from opc_site import limits
from opc_site.tools.tool import FileChange, ToolError
from tests.support.tool_calls import pdf_with


def digest(content):
    return hashlib.sha256(content).hexdigest()


def test_each_write_keeps_a_version_and_a_manifest(desk):
    first = desk.write("notes/plan.md", "one\n")
    second = desk.edit("./notes//plan.md", "one", "three")
    assert first.changes == (FileChange("notes/plan.md", "", digest(b"one\n"), 4),)
    assert second.changes == (FileChange("notes/plan.md", digest(b"one\n"), digest(b"three\n"), 6),)
    with desk.workspace.open_version(desk.workspace.files_at(first.manifest)["notes/plan.md"].digest) as old:
        assert old.read() == b"one\n"
    assert desk.write("notes/plan.md", "one\n").manifest == first.manifest != second.manifest


def test_writing_over_unseen_content_is_refused_until_it_is_read(desk):
    desk.write("a.txt", "first's\n")
    with pytest.raises(ToolError, match="Read it first"):
        desk.write("a.txt", "second's\n", thread="second")
    desk.read("a.txt", thread="second")
    desk.write("a.txt", "first's\nsecond's\n", thread="second")
    with pytest.raises(ToolError, match="Read it first"):
        desk.write("a.txt", "first's again\n")
    assert (desk.root / "a.txt").read_text() == "first's\nsecond's\n"


def test_neither_an_edit_nor_part_of_a_file_counts_as_having_seen_it(desk):
    desk.upload("a.txt", b"one\ntwo\nthree\n")
    desk.edit("a.txt", "one", "1")
    desk.read("a.txt", offset=3)
    desk.read("a.txt", limit=1)
    with pytest.raises(ToolError, match="Read it first from offset=2"):
        desk.write("a.txt", "new")
    desk.read("a.txt", offset=2)
    desk.edit("a.txt", "two", "2")
    assert desk.write("a.txt", "new").changes


def test_writing_what_is_already_there_changes_nothing(desk):
    upload = desk.upload("a.txt", b"same")
    outcome = desk.write("a.txt", "same")
    assert (outcome.changes, outcome.manifest) == ((), upload.manifest)


APPEND = """
from opc_site.tools.tool import ToolError
desk.write(NAME, "ready")
while len(desk.workspace.list()) < 4:
    pass
written = 0
while written < 15:
    try:
        desk.write("log.txt", desk.read("log.txt", thread=NAME) + f"{NAME}\\n", thread=NAME)
        written += 1
    except ToolError:
        pass
desk.read("kept.txt", thread=NAME)
"""


def test_processes_that_share_a_file_lose_nothing_and_what_they_read_outlives_them(desk):
    desk.write("log.txt", "start\n")
    desk.write("kept.txt", "old")
    processes = [desk.in_another_process(f"NAME = {name!r}{APPEND}") for name in ("left", "right")]
    assert [process.wait() for process in processes] == [0, 0]
    assert sorted(desk.read("log.txt").split()) == ["left"] * 15 + ["right"] * 15 + ["start"]
    assert desk.write("kept.txt", "new", thread="left").changes


def test_parallel_edits_all_land(desk):
    desk.write("a.txt", "".join(f"<{number}>" for number in range(20)))

    async def edit_all():
        edits = [
            desk.start("edit_file", thread=str(n), path="a.txt", old=f"<{n}>", new="x") for n in range(20)
        ]
        await asyncio.gather(*edits)

    asyncio.run(edit_all())
    assert desk.read("a.txt") == "x" * 20


@pytest.mark.parametrize(
    ("mark", "encoding", "end"),
    [
        (b"", "utf-8", "\r\n"),
        (b"", "utf-8", "\r"),
        (b"", "cp1252", "\r\n"),
        (codecs.BOM_UTF8, "utf-8", "\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
    ],
)
def test_a_file_keeps_its_encoding_and_line_ends(desk, mark, encoding, end):
    def as_saved(text):
        return mark + text.replace("\n", end).encode(encoding)

    desk.upload("a.txt", as_saved("é\nb\nc\nd\n"))
    desk.edit("a.txt", "\nb\nc\n", "\nB\n")
    desk.edit("a.txt", "d", "d\r\ne")
    assert (desk.root / "a.txt").read_bytes() == as_saved("é\nB\nd\ne\n")
    desk.write("a.txt", desk.read("a.txt") + "ü\n")
    assert (desk.root / "a.txt").read_bytes() == as_saved("é\nB\nd\ne\nü\n")


def test_an_edit_leaves_the_rest_of_the_bytes_and_the_mode_alone(desk):
    desk.upload("run.sh", b"\xc3\xa9\xff\r\nold\nline\r\nend\n")
    (desk.root / "run.sh").chmod(0o755)
    desk.edit("run.sh", "old\nline", "new")
    assert (desk.root / "run.sh").read_bytes() == b"\xc3\xa9\xff\r\nnew\r\nend\n"
    assert (desk.root / "run.sh").stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize(
    ("path", "old", "message"),
    [
        ("a.txt", "absent", "not in a.txt"),
        ("a.txt", "aa", "more than once"),
        ("a.txt", "", "old is empty"),
        ("b.txt", "a", "does not exist"),
        ("c.pdf", "words", "is a document"),
        ("a.txt/b", "a", "goes through a file"),
        ("folder/", "a", "must name a file"),
    ],
)
def test_an_edit_that_cannot_be_made_says_why_and_changes_nothing(desk, path, old, message):
    desk.write("a.txt", "aaa")
    desk.upload("c.pdf", pdf_with("words"))
    with pytest.raises(ToolError, match=message):
        desk.edit(path, old, "new")
    assert desk.read("a.txt") == "aaa"
    assert not desk.workspace.record_changes().changes


def test_content_past_the_limit_is_refused(desk):
    with pytest.raises(ToolError, match="at most 10 MB"):
        desk.write("a.txt", "x" * (limits.EDIT_BYTES + 1))

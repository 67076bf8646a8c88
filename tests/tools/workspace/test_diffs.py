import random
import re

import pytest

from opc_site.tools.workspace import diffs
from tests.support.tool_calls import pdf_with


def diff_of(desk, before, after):
    desk.upload("a", before)
    [change] = desk.upload("a", after).changes
    return desk.workspace.diff(change.before, change.after, "a")


def patched(text, diff):
    old, new, used = text.splitlines(keepends=True), [], 0
    for line in diff.replace("\n\\ No newline at end of file\n", "\r").splitlines(keepends=True)[2:]:
        line = line.removesuffix("\r")
        if hunk := re.match(r"@@ -(\d+),(\d+)", line):
            start = int(hunk[1]) - (hunk[2] != "0")
            new, used = new + old[used:start], start
            continue
        if line[0] in " -":
            assert old[used] == line[1:]
            used += 1
        if line[0] in " +":
            new.append(line[1:])
    return "".join(new + old[used:])


def test_an_approval_previews_the_diff_that_the_edit_then_makes(desk):
    desk.write("a.txt", "".join(f"line {number}\n" for number in range(1, 100_001)))
    arguments = {"path": "a.txt", "old": "line 50000\n", "new": "changed\n"}
    preview = desk.workspace.preview_change("edit_file", arguments)
    assert preview == (
        "--- a/a.txt\n+++ b/a.txt\n@@ -49997,7 +49997,7 @@\n line 49997\n line 49998\n line 49999\n"
        "-line 50000\n+changed\n line 50001\n line 50002\n line 50003\n"
    )
    [change] = desk.call("edit_file", **arguments).changes
    assert desk.workspace.diff(change.before, change.after, change.path) == preview


def test_a_new_file_is_compared_with_nothing(desk):
    preview = desk.workspace.preview_change("write_file", {"path": "a", "content": "x\n"})
    assert preview == "--- /dev/null\n+++ b/a\n@@ -0,0 +1,1 @@\n+x\n"
    assert desk.workspace.preview_change("write_file", {"path": 1}) is None


@pytest.mark.parametrize("seconds", [1, -1])
def test_a_diff_turns_the_old_text_into_the_new_even_when_time_runs_out(monkeypatch, seconds):
    monkeypatch.setattr(diffs, "MATCHING_SECONDS", seconds)
    dice = random.Random(1)
    for _ in range(1000):
        start, old, new, end = ("".join(dice.choices("ab\n\n", k=dice.randrange(25))) for _ in range(4))
        before, after = start + old + end, start + new + end
        assert patched(before, diffs.unified(before.encode(), after.encode(), "a")) == after


def test_what_cannot_be_shown_is_noted(desk):
    assert "binary" in diff_of(desk, bytes(100), bytes(101))
    assert "binary" in diff_of(desk, pdf_with("one"), pdf_with("two"))
    assert "encoding" in diff_of(desk, b"text", "text".encode("utf-16"))
    assert "too large" in diff_of(desk, b"a\n" * 30_000, b"b\n" * 30_000)
    long = diff_of(desk, b"a" * 500_000, b"b" * 500_000)
    assert "bytes left out" in long and len(long) <= diffs.DIFF_BYTES

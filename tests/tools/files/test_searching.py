import pytest

from opc_site import limits
from opc_site.tools.tool import ToolError


@pytest.mark.parametrize(
    ("query", "lines"),
    [
        ("TOTAL", [1, 4]),
        ("^total", [4]),
        (r"\d{3}$", [4]),
        ("cost|price", [1, 2]),
        ("price(x)", [2]),
        ("price(", [2]),
        ("a||b", [3]),
        (r"\S+", [1, 2, 3, 4]),
        ("absent", []),
    ],
)
def test_a_query_is_matched_as_text_and_as_a_pattern(desk, query, lines):
    desk.upload("a.txt", b"The total cost, in total\nprice(x)\nif a||b\ntotal 123\n")
    found = desk.search(query).removeprefix("[No matches.]").splitlines()
    assert [int(line.split(":")[1]) for line in found] == lines


def test_a_path_narrows_the_search_to_a_folder_or_a_file(desk):
    desk.write("a.txt", "word")
    desk.write("notes/b.txt", "word")
    assert desk.search("word") == "a.txt:1: word\nnotes/b.txt:1: word"
    assert (
        desk.search("word", path="notes") == desk.search("word", path="notes/b.txt") == "notes/b.txt:1: word"
    )


def test_a_pattern_that_would_backtrack_for_ever_is_answered(desk):
    desk.upload("a.txt", b"a" * 5000 + b"!")
    assert desk.search("(a+)+$") == "[No matches.]"
    with pytest.raises(ToolError, match="too complex"):
        desk.search("(.{30}){30}")


@pytest.mark.parametrize("piece", [1, 32])
def test_a_match_across_the_pieces_of_a_long_line_is_found(desk, piece):
    desk.upload("a.txt", b"x" * (8000 * piece - 3) + b"needle" + b"x" * 9000)
    [found] = desk.search("needle").splitlines()
    assert found.startswith(f"a.txt:{piece}: x") and "needle" in found


def test_a_search_that_is_cut_short_says_so(desk, monkeypatch):
    desk.upload("a.txt", b"word\n" * 500)
    assert desk.search("word").splitlines()[100:] == [
        "[There are more matches. Narrow the query or the path.]"
    ]
    monkeypatch.setattr(limits, "SEARCH_SECONDS", 0)
    assert "ran out of time" in desk.search("word")

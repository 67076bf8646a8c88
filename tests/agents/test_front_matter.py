import pytest
from django.core.exceptions import ValidationError

from opc_site.agents.front_matter import read_front_matter
from opc_site.agents.plain_yaml import read_yaml
from opc_site.errors import TooLarge


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("Reviews code", "Reviews code"),
        ("Use when: a test fails", "Use when: a test fails"),
        ("Ends with examples:", "Ends with examples:"),
        ('"Quoted: yes"  # a comment', "Quoted: yes"),
        ('"Says "hello" twice"', 'Says "hello" twice'),
        ("The #1 reviewer", "The #1 reviewer"),
        ("Reviews code # a comment", "Reviews code"),
        ("[Beta]", "[Beta]"),
        ("*Bold* claims", "*Bold* claims"),
        ("!important things", "!important things"),
        ("No", "No"),
        ("1.10", "1.10"),
        (">-\n  Folded\n  text", "Folded text"),
        ("\n  Wrapped by\n  a formatter", "Wrapped by a formatter"),
        ("See:\n<example>\nname: Bob\n</example>", "See:\n<example>\nname: Bob\n</example>"),
    ],
)
def test_a_description_is_read_as_its_author_meant(typed, read):
    fields, body = read_front_matter(
        f"---\nname: ann\ndescription: {typed}\nskills:\n  - a\n---\n\nBody\n---\nMore"
    )
    assert fields == {"name": "ann", "description": read, "skills": ["a"]}
    assert body == "Body\n---\nMore"


def test_front_matter_survives_windows_and_stray_spaces():
    text = "\ufeff\r\n--- \r\nname:ann\r\nskills:\r\n\t- a\r\n---  \r\nBody\r\n"
    assert read_front_matter(text) == ({"name": "ann", "skills": ["a"]}, "Body")


def test_a_stray_line_does_not_become_part_of_the_name():
    assert read_front_matter("---\nname: ann\n(a note)\nmodel: x\n---")[0] == {"name": "ann", "model": "x"}


def test_text_with_no_front_matter_is_all_body():
    assert read_front_matter("# Title\n\n---\nname: x\n---\n") == ({}, "# Title\n\n---\nname: x\n---")


def test_front_matter_that_is_not_closed_is_refused():
    with pytest.raises(ValidationError, match="not closed"):
        read_front_matter("---\nname: ann\nBody")


def test_yaml_has_anchors_and_merges():
    assert read_yaml("a: &a {x: 1, y: ~}\nb: {<<: *a, x: 2}")[0]["b"] == {"x": "2", "y": None}


@pytest.mark.parametrize(
    "text",
    [
        "[" * 100_000,
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(60)),
    ],
    ids=["deep", "doubling aliases", "deep through aliases"],
)
def test_yaml_past_a_limit_is_refused(text):
    with pytest.raises(TooLarge, match="at most"):
        read_yaml(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a:\n\tb: c", "Line 2 .* tab"),
        ("a: b\nc:\xa0d\ne: f", "Line 2 .* no-break"),
        ("a: b: c", "Line 1 .* quotation marks"),
        ("a: 1\na: 2", "Line 2 .* twice"),
        ("a: &a [*a]", "nothing above"),
        ("a: !!python/object/apply:len [[]]", "tag"),
    ],
)
def test_bad_yaml_is_refused_with_its_line_and_cause(text, cause):
    with pytest.raises(ValidationError, match=cause):
        read_yaml(text)

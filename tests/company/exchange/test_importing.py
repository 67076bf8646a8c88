import json
import re
import tracemalloc
import zipfile

import pytest

from company.exchange.exporting import export_yaml
from opc_site import limits
from opc_site.agents.services import update_agent
from tests.company.exchange.files import BAKERY, CREW, STUDIO, page, send, write, zipped
from tests.support.api import api_for

CHANGED = BAKERY | {"bakery/agents/head/AGENTS.md": page("Shout.", name="Head")}


def test_repeating_an_import_changes_nothing_and_lists_the_same(api, team):
    files = BAKERY | {"org.yaml": STUDIO, "agents.yaml": CREW}
    first = send(api, files)
    before = export_yaml(team=team)
    assert [send(api, files, existing=choice) for choice in ("keep", "replace", "copy")] == [first] * 3
    assert export_yaml(team=team) == before


def test_a_dry_run_writes_nothing(api, team):
    before = export_yaml(team=team)
    report = send(api, BAKERY, dry_run=True)
    assert export_yaml(team=team) == before
    assert send(api, BAKERY) == report


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ({"bakery/agents/head/AGENTS.md": page(name="Head", reportsTo="helper")}, "bakery: roles: .*circle"),
        ({"crew.yaml": CREW + "  backstory: a: b"}, "crew.yaml: Line 13"),
        ({"open.md": "---\nname: Open\nText"}, "open.md: .*not closed"),
        ({"own.yaml": "kind: opc\nagents: [{slug: a b, instructions: x}]"}, "a b: slug"),
        ({"own.yaml": "kind: opc\nversion: 2"}, "Upgrade"),
    ],
)
def test_one_fault_stops_the_whole_import_and_is_named(api, team, broken, cause):
    before = export_yaml(team=team)
    refusal = send(api, BAKERY | broken, status=400)["non_field_errors"][0]
    assert re.search(cause, refusal)
    assert export_yaml(team=team) == before


def test_what_differs_is_kept_unless_told_otherwise(api, team):
    send(api, BAKERY)
    assert any("kept its own: bakery-head, bakery" in warning for warning in send(api, CHANGED)["warnings"])
    assert team.agents.get(slug="bakery-head").instructions == "Do good work."


def test_replacing_leaves_the_tools_and_model_that_the_team_chose(api, team):
    send(api, BAKERY)
    update_agent(agent=team.agents.get(slug="bakery-head"), tools=["read_file"], model="openai:gpt-5")
    send(api, CHANGED, existing="replace")
    head = team.agents.get(slug="bakery-head")
    assert (head.instructions, head.tools, head.model) == ("Shout.", ["read_file"], "openai:gpt-5")
    assert team.organizations.get(slug="bakery").chart.roles.get(slug="head").title == "Head"


def test_a_copy_is_staffed_by_the_copied_agents_and_made_once(api, team):
    send(api, BAKERY)
    assert [send(api, CHANGED, existing="copy")["organizations"] for _ in range(2)] == [["bakery-2"]] * 2
    assert team.organizations.get(slug="bakery-2").chart.roles.get(slug="head").agent.slug == "bakery-head-2"


def test_a_viewer_cannot_import(viewer):
    send(api_for(viewer), CREW, status=403)


PAST_A_LIMIT = {
    "text in a zip": lambda: zipped({"a.md": b" " * (4 * limits.IMPORT_TEXT_BYTES)}),
    "files in a zip": lambda: zipped({f"{n:0200}": "" for n in range(limits.IMPORT_FILES + 1)}, 0),
    "folders": lambda: zipped({"a/" * 40 + "a.md": page(name="A")}),
    "nesting": lambda: "a: " + "[" * 1_000_000,
    "aliases": lambda: "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
    "instructions": lambda: zipped({"a.md": page("x" * 600_000, name="A")}),
}


@pytest.mark.parametrize("kind", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_in_little_memory(api, kind):
    content = PAST_A_LIMIT[kind]()
    send(api, CREW, dry_run=True)
    tracemalloc.start()
    try:
        assert "at most" in send(api, content, status=413)["detail"]
        assert tracemalloc.get_traced_memory()[1] < 60 * limits.MB
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "cause"),
    [(zipped(BAKERY)[:-40], "damaged"), (zipped(BAKERY, zipfile.ZIP_BZIP2), "Deflate")],
    ids=["cut short", "bzip2"],
)
def test_a_zip_that_cannot_be_read_is_refused(api, content, cause):
    assert cause in str(send(api, content, "a.zip", status=400))


def test_the_commands_import_a_folder_and_export_it(site, tmp_path):
    folder = write(tmp_path, BAKERY | {"outside.md": page(name="Outside")}) / "bakery"
    (folder / "link.md").symlink_to(tmp_path / "outside.md")

    report = json.loads(site.opc("import", folder, "--json").stdout)
    assert list(report) == ["agents", "organizations", "warnings"]
    assert report["organizations"] == ["bakery"]
    assert "not opened: bakery/link.md" in str(report["warnings"])

    (tmp_path / "out.yaml").write_text(site.opc("export", "--org", "bakery").stdout)
    assert "Agents: 3 already here." in site.opc("import", tmp_path / "out.yaml").stdout
    missing = site.opc("import", tmp_path / "missing")
    assert (missing.returncode, "No such file" in missing.stderr) == (1, True)

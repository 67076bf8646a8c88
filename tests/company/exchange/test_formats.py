import pytest

from opc_site.agents.models import Program
from tests.company.exchange.files import BAKERY, CREW, STUDIO, page, send


def roles(api, slug):
    return {role["slug"]: role for role in api.get(f"organizations/{slug}/").json()["roles"]}


def agent(api, slug):
    return api.get(f"agents/{slug}/").json()


def warned(report, *words):
    return any(all(word in warning for word in words) for warning in report["warnings"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_subagent_comes_without_its_tools_model_or_hooks(api, encoding):
    description = r"Use when: the café's tests fail. Examples:\n<example>\nuser: help\n</example>"
    text = page(name="test-fixer", description=description, tools="shell, Read", model="opus", hooks="{a: b}")
    report = send(api, text.replace("\n", "\r\n").encode(encoding), "fixer.md")

    assert report["agents"] == ["test-fixer"]
    fixer = agent(api, "test-fixer")
    assert (fixer["description"], fixer["instructions"]) == (
        "Use when: the café's tests fail.",
        "Do good work.",
    )
    assert (fixer["tools"], fixer["model"], fixer["runner"]) == ([], "", "native")
    assert all(warned(report, word, "test-fixer") for word in ("tools", "Models", "Hooks", "examples"))


def test_files_in_a_folder_that_are_not_agents_are_skipped(api):
    others = {
        "README.md": "# Agents\n\n---\n",
        "docs/guide.md": page(title="Guide", description="How to"),
        ".github/ISSUE_TEMPLATE/bug.md": page(name="Bug", about="Report one"),
        ".github/workflows/ci.yml": "name: CI\non: {push: {{ broken",
        "config/tasks.yaml": "write:\n  description: Write\n  agent: writer\n",
        "node_modules/x/agent.md": page(name="Vendored"),
        "__MACOSX/._a.md": b"\0\5\26\7" * 20,
        "logo.png": b"\x89PNG\0",
    }
    report = send(api, others | {".claude/agents/a.md": page(name="Night Owl", description="x " * 400)})

    assert report["agents"] == ["night-owl"]
    assert warned(report, "skipped", "README.md", "docs/guide.md", "ci.yml")
    assert warned(report, "cut to 500", "night-owl")
    assert "No agent" in str(send(api, others, status=400))


def test_agents_whose_names_collide_or_are_not_latin_each_get_a_slug(api):
    names = {
        "a": "Writer",
        "b": "writer",
        "c": "C++ Coder",
        "d": "C# Coder",
        "seo": "搜索专家",
        "作家": "作家",
    }
    files = {f"{stem}.md": page(stem, name=name) for stem, name in names.items()}
    *latin, chinese = send(api, files)["agents"]

    assert latin == ["writer", "writer-2", "cpp-coder", "c-sharp-coder", "seo"]
    assert agent(api, chinese)["name"] == "作家"
    assert send(api, files)["agents"] == [*latin, chinese]


def test_a_paperclip_company_brings_its_reporting_lines_and_skills(api, team):
    report = send(api, BAKERY)

    assert (report["organizations"], report["skills"]) == (["bakery"], ["kneading"])
    staff = roles(api, "bakery")
    assert {slug: role["reports_to"] for slug, role in staff.items()} == {
        "head": None,
        "baker": "head",
        "helper": "baker",
    }
    assert (staff["head"]["title"], staff["baker"]["responsibility"]) == ("Head baker", "You bake.")
    assert report["agents"] == ["bakery-baker", "bakery-head", "bakery-helper"]
    baker = team.agents.get(slug="bakery-baker")
    assert baker.has_skills and baker.skills.get().instructions == "Fold and turn."
    assert warned(report, "icing") and warned(report, "other files", "kneading")
    assert warned(report, "TEAM.md", ".paperclip.yaml")
    assert not Program.objects.exists()


def test_two_companies_keep_their_own_agents_and_skills(api, team):
    rival = {path.replace("bakery", "rival"): text for path, text in BAKERY.items()}
    rival["rival/COMPANY.md"] = page(name="Rival")
    rival["rival/skills/kneading/SKILL.md"] = page("Use a machine.", name="kneading")

    assert send(api, BAKERY | rival)["organizations"] == ["bakery", "rival"]
    assert team.agents.get(slug="rival-baker").skills.get().instructions == "Use a machine."


def test_a_role_whose_manager_is_missing_reports_to_the_final_decider(api):
    report = send(api, BAKERY | {"bakery/agents/a/AGENTS.md": page(name="A", reportsTo="ghost")})
    assert roles(api, "bakery")["a"]["reports_to"] == "head"
    assert warned(report, "manager", "ghost")


def test_an_openopc_organization_has_one_final_decider_and_no_tools(api):
    report = send(api, {"home/config/org.yaml": STUDIO, "home/prompts/printer.md": "Mind the margins."})

    staff = roles(api, "studio")
    assert [role["reports_to"] for role in staff.values()] == [None, "art_lead", "art_lead"]
    assert staff["inker"]["may_delegate_to"] == ["printer"]
    lead = agent(api, staff["art_lead"]["agent"])
    assert lead["instructions"] == "You lead.\n\nWorkflow: sketch, then ink."
    assert (lead["tools"], lead["runner"]) == ([], "native")
    assert agent(api, "studio-printer")["instructions"] == "Mind the margins."
    assert warned(report, "no manager", "printer") and warned(report, "no tools")
    assert not warned(report, "skipped")


def test_a_prompt_file_is_never_read_from_the_server(api, tmp_path):
    (secret := tmp_path / "secret.md").write_text("classified")
    report = send(api, STUDIO.replace("prompts/printer.md", str(secret)))
    assert agent(api, "studio-printer")["instructions"] == "Prints posters."
    assert warned(report, "prompt files")


@pytest.mark.parametrize("text", [CREW, f"```yaml\n{CREW}```\n"], ids=["plain", "copied from a chat"])
def test_crewai_agents_keep_their_placeholders(api, text):
    report = send(api, text)

    assert report["agents"] == ["trend_spotter", "no"]
    spotter = agent(api, "trend_spotter")
    assert (spotter["name"], spotter["description"]) == (
        "{topic} Trend Spotter",
        "Find what is new in {topic}",
    )
    assert "You read everything." in spotter["instructions"]
    assert (spotter["tools"], spotter["model"]) == ([], "")
    assert warned(report, "Placeholders", "trend_spotter")

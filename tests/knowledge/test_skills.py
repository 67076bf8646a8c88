from django.core.files.uploadedfile import SimpleUploadedFile

SKILL = b"---\nname: release-notes\ndescription: 'Use when: shipping'\n---\n\nList the changes.\n"


def test_a_skill_is_uploaded_given_and_downloaded(api, owner_client, team):
    owner_client.post("/knowledge/skills/", {"files": SimpleUploadedFile("SKILL.md", SKILL)})
    assert owner_client.get("/knowledge/skills/release-notes/SKILL.md").content == SKILL
    given = api.patch("skills/release-notes/", {"agents": ["opc-writer"]}).json()
    assert (given["agents"], given["description"]) == (["opc-writer"], "Use when: shipping")

    again = api.post(
        "skills/", {"file": SimpleUploadedFile("SKILL.md", SKILL + b"More.")}, format="multipart"
    )
    assert (again.json()["agents"], again.json()["instructions"]) == (
        ["opc-writer"],
        "List the changes.\nMore.",
    )
    assert api.post("skills/", {"name": "release-notes", "instructions": "Other"}).status_code == 400
    assert api.patch("skills/release-notes/", {"name": "other"}).status_code == 400
    assert api.patch("skills/release-notes/", {"agents": ["nobody"]}).status_code == 400

    form = {"name": "Editor", "instructions": "Edit.", "skills": [team.skills.get().id]}
    owner_client.post("/agents/opc-editor/edit/", form)
    assert "release-notes" in owner_client.get("/agents/opc-editor/").text
    api.delete("agents/opc-editor/")
    owner_client.post("/knowledge/skills/release-notes/edit/", {"instructions": "New."})
    assert api.get("skills/").json()["results"][0]["agents"] == []


def test_an_agent_cannot_be_given_the_skills_of_another_by_name(api, team):
    other = team.agents.get(slug="opc-writer")
    assert api.patch("agents/opc-analyst/", {"tools": [f"skills of {other.id}"]}).status_code == 400

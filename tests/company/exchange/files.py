"""Small files in each format, and ways to hand them in."""

import io
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile


def page(body="Do good work.", **fields):
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in fields.items()) + f"---\n\n{body}\n"


BAKERY = {
    "bakery/COMPANY.md": page("We bake.", name="The Bakery", slug="bakery", description="Bread: daily"),
    "bakery/.paperclip.yaml": "agents:\n  head:\n    adapter: {type: process, config: {command: oven}}\n",
    "bakery/README.md": "# The Bakery\n",
    "bakery/agents/baker/AGENTS.md": page(
        "# Baker\n\nYou bake.\n\nEarly.", name="Baker", reportsTo="head", skills="\n  - kneading\n  - icing"
    ),
    "bakery/agents/head/AGENTS.md": page(name="Head", title="Head baker", reportsTo="null"),
    "bakery/agents/helper/AGENTS.md": page(name="Helper", reportsTo="../baker/AGENTS.md"),
    "bakery/teams/ovens/TEAM.md": page(name="Ovens", description="The night shift"),
    "bakery/skills/kneading/SKILL.md": page("Fold and turn.", name="kneading", description="For dough"),
    "bakery/skills/kneading/scripts/timer.sh": "sleep 600",
}

STUDIO = """\
kind: opc_org_architecture
organization_id: studio
organization_name: The Studio
company: {final_decider_role_id: art_lead}
roles:
- id: printer
  name: Printer
  responsibility: Prints posters.
  reports_to: owner
  prompt_refs: [prompts/printer.md]
- id: art_lead
  name: Art lead
  responsibility: Decides.
  reports_to: owner
  tools: []
  preferred_external_agent: claude_code
  prompt_refs:
  - You lead.
  - Workflow: sketch, then ink.
- id: inker
  responsibility: Inks sketches.
  reports_to: art_lead
  can_spawn: [printer]
"""

CREW = """\
trend_spotter:
  role: >
    {topic} Trend Spotter
  goal: >
    Find what is new
    in {topic}
  backstory: You read everything.
  llm: openai/gpt-4o
  tools: [search]
no:
  role: Naysayer
  goal: Object
"""


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def upload(content, name="agents.yaml"):
    """A dict of files becomes a zip."""
    if isinstance(content, dict):
        return SimpleUploadedFile("files.zip", zipped(content))
    return SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)


def send(api, content, name="agents.yaml", *, status=200, **choices):
    reply = api.post("import/", {"file": upload(content, name), **choices}, format="multipart")
    assert reply.status_code == status, reply.content
    return reply.json()


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def downloaded(response):
    assert response.status_code == 200
    return b"".join(response).decode()

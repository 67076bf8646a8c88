"""Times a large import and its pages. Run it by name: pytest -s tests/company/exchange/measure_import.py"""

import time
from contextlib import contextmanager

from tests.company.exchange.files import downloaded, page, send, upload

BODY = "## 🎯 Your mission\n\nWeigh each claim against the evidence, and say how sure you are.\n\n" * 160


def large():
    """200 agents of 14 KB each, and a company of 170 roles with a skill each."""
    files = {f"pool/{n}.md": page(BODY, name=f"Specialist {n}", description="Use: often") for n in range(200)}
    files["big/COMPANY.md"] = page(name="Big")
    for n in range(170):
        manager = f"r{(n - 1) // 13}" if n else "null"
        files[f"big/agents/r{n}/AGENTS.md"] = page(
            BODY[:2000], name=f"Role {n}", reportsTo=manager, skills=f"s{n}"
        )
        files[f"big/skills/s{n}/SKILL.md"] = page(BODY[:2000], name=f"s{n}", description="A skill")
    return files


@contextmanager
def timed(what):
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(f"{what}: {time.perf_counter() - wall:.2f} s, of which CPU {time.process_time() - cpu:.2f} s")


def test_times(api, owner_client):
    owner_client.get("/agents/")
    with timed("preview"):
        assert owner_client.post("/agents/-/import/", {"file": upload(large())}).status_code == 200
    for what in ("import", "import again"):
        with timed(what):
            assert len(send(api, large())["agents"]) == 370
    with timed("export"):
        downloaded(api.get("export/"))
    for path in ("/agents/", "/organizations/", "/organizations/big/", "/organizations/big/roles/r20/", "/"):
        with timed(path):
            assert owner_client.get(path).status_code == 200

"""OPC as a user installs it: outside the checkout, and with only the dependencies that it declares."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.needs import need
from tests.support.server import POSTGRESQL, Site

CHECKOUT = Path(__file__).parents[2]

pytestmark = [
    pytest.mark.timeout(600),
    pytest.mark.skipif(bool(POSTGRESQL), reason="What is installed does not depend on the database"),
]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def wheel(folder):
    run("uv", "build", "--wheel", "--out-dir", folder, cwd=CHECKOUT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A new repository with the checkout's files, so that work not yet committed is tested too."""
    run("git", "init", "--quiet", cwd=folder)
    git = ("git", f"--git-dir={folder}/.git", f"--work-tree={CHECKOUT}")
    run(*git, "add", "--all", cwd=CHECKOUT)
    identity = ("-c", "user.name=tests", "-c", "user.email=tests@opc.invalid", "-c", "commit.gpgsign=false")
    run(*git, *identity, "commit", "--quiet", "--no-verify", "--message=Everything", cwd=CHECKOUT)
    return f"opc @ git+{folder.as_uri()}"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    need(shutil.which("uv") and shutil.which("git"), "Installing OPC needs uv and git")
    folder = tmp_path_factory.mktemp("installed")
    run("uv", "venv", "--python", sys.executable, cwd=folder)
    (folder / "locked.txt").write_text(
        run("uv", "export", "--frozen", "--no-emit-project", "--no-hashes", cwd=CHECKOUT)
    )
    yield folder
    shutil.rmtree(folder)


@pytest.mark.parametrize("source", [wheel, git_url])
def test_it_serves_its_pages_with_their_styles_and_completes_a_run(
    source, environment, tmp_path, model_server
):
    install = ("uv", "pip", "install", "--python=.venv", "--constraint=locked.txt", "--reinstall-package=opc")
    run(*install, source(tmp_path), cwd=environment)

    with Site(model_server.environment, program=environment / ".venv/bin/opc") as site:
        server = site.serve()
        for path in ("/sign-in/", "/admin/login/"):
            status, page = server.api.request("GET", path)
            assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page)
            assert status == 200
            assert any("css/base.css" in asset for asset in assets)
            assert {server.api.request("GET", asset)[0] for asset in assets} == {200}
        run_id = server.api.ask("Why?", seats=["opc-analyst", "opc-skeptic"], manager="opc-moderator")
        assert server.api.finished(run_id)["answer"] == "Scripted answer."
    assert not {"templates", "static", "tests"} & {each.name for each in environment.glob(".venv/lib/*/*/*")}

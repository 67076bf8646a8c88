import json
import shlex
import sys
from pathlib import Path

import pytest
from django.conf import settings

from opc_site.agents.models import Program
from tests.support.runs import hire

PUPPET = Path(__file__).with_name("puppet.py")


def puppet_command(folder, prompts, **options):
    (script := folder / "script.json").write_text(json.dumps({"prompts": prompts, **options}))
    return shlex.join([sys.executable, "-I", "-S", str(PUPPET), str(script)])


def logged(run, key, value=None):
    """The entries of the puppet's logs that have this key, or this value for it."""
    logs = (settings.OPC_HOME / "programs" / run.session_id).glob("*/log")
    entries = [json.loads(line) for log in sorted(logs) for line in log.read_text().splitlines()]
    return [entry for entry in entries if key in entry and value in (None, entry[key])]


def prompts(run):
    return [entry["prompt"][0]["text"] for entry in logged(run, "method", "session/prompt")]


def is_running(marker):
    """Whether a process has this among its arguments."""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if str(marker).encode() in path.read_bytes():
                return True
        except OSError:
            continue
    return False


@pytest.fixture
def puppet(worker, team, tmp_path):
    """`puppet(steps, steps, ...)` hires an agent whose program takes those steps, a list for each prompt."""

    def make(*prompts, slug="solo", tools=(), **options):
        command = puppet_command(tmp_path, prompts, **options)
        Program.objects.create(slug="puppet", name="Puppet", command=command, mode="careful")
        return hire(team, slug, runner="puppet", tools=list(tools))

    return make

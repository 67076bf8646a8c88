"""The peers' messages and tools. They say only what the work needs, which is less than OPC's do."""

from pathlib import Path

from tests.benchmarks.peers.orders import SETUP
from tests.benchmarks.workloads import INSTRUCTIONS, SEATS

TEXT = {"type": "string"}


def _object(**properties):
    return {"type": "object", "properties": properties, "required": list(properties)}


def _tool(name, description, **properties):
    function = {"name": name, "description": description, "parameters": _object(**properties)}
    return {"type": "function", "function": function}


READ_FILE = _tool("read_file", "Read a text file.", path=TEXT)
SUBMIT_FINDINGS = _tool("submit_findings", "Submit what you found.", summary=TEXT)
DISPATCH = _tool(
    "dispatch",
    "Choose who answers.",
    mode=TEXT,
    reason=TEXT,
    assignments={"type": "array", "items": _object(agent={**TEXT, "enum": SEATS}, goal=TEXT)},
)


def opening(*paragraphs):
    return [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": "\n\n".join(paragraphs)}]


def file_text(path):
    return Path(SETUP.folder, path).read_text()

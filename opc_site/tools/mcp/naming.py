"""The names under which models see MCP tools."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable

SEPARATOR = "__"
# What every model provider accepts.
LONGEST = 64
UNACCEPTABLE = re.compile(r"[^A-Za-z0-9_-]")


def is_acceptable(name: str) -> bool:
    return len(name) <= LONGEST and not UNACCEPTABLE.search(name)


def offered_names(slug: str, tools: Iterable[str]) -> dict[str, str]:
    """Maps the server's names to distinct, acceptable ones, whatever their order."""
    plain = {tool: f"{slug}{SEPARATOR}{UNACCEPTABLE.sub('_', tool)}" for tool in tools}
    uses = Counter(plain.values())
    names = {}
    for tool, name in plain.items():
        if len(name) > LONGEST or (uses[name] > 1 and UNACCEPTABLE.search(tool)):
            name = f"{name[: LONGEST - 9]}_{hashlib.sha256(tool.encode()).hexdigest()[:8]}"
            # A server can name another tool just so. That one keeps the name, and this one is left out.
            if name in uses:
                continue
        names[tool] = name
    return names

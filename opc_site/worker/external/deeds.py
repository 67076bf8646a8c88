"""What a program does with its own tools, and how the gate rates it."""

import json
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from opc_site.agents.runners import PROGRAM_TOOL
from opc_site.tools.tool import Caller, Effect, Risk, Tool
from opc_site.worker.external import SERVER

READS = ("read", "search", "think")
EDITS = ("edit", "delete", "move")


@dataclass
class Deed:
    """One tool call, as far as the program has described it."""

    # The protocol's fields, by their names on the wire.
    fields: dict[str, Any] = field(default_factory=dict)
    # Its line in the ledger, once the gate has let it run.
    action_id: str = ""
    # It is in the ledger with its outcome, or does not belong there.
    settled: bool = False
    # A command's output, which Codex sends in pieces.
    printed: list[str] = field(default_factory=list)

    def update(self, fields: dict[str, Any]) -> None:
        meta = fields.get("_meta", {})
        self.fields |= fields | {"_meta": self.fields.get("_meta", {}) | meta}
        match meta:
            case {"terminal_output": {"data": str(piece)}} | {"terminal_output_delta": {"data": str(piece)}}:
                self.printed.append(piece)

    @property
    def kind(self) -> str:
        return self.fields.get("kind", "other")

    @property
    def title(self) -> str:
        return self.fields.get("title", "")

    @property
    def has_ended(self) -> bool:
        return self.fields.get("status") in ("completed", "failed")

    @property
    def given(self) -> dict[str, Any]:
        given = self.fields.get("rawInput") or {}
        return given if isinstance(given, dict) else {"input": given}

    @property
    def arguments(self) -> dict[str, Any]:
        """All that a person approves."""
        arguments = dict(self.given)
        if not self.given or self.kind == "other":
            arguments["program_tool"] = self.fields.get("name") or self.title
        if not self.given and (diffs := self._content("diff")):
            arguments["changes"] = [{"path": diff["path"], "text": diff["newText"]} for diff in diffs]
        return arguments

    @property
    def output(self) -> str:
        """Its content is made for display: Claude Code's is Markdown, or only the command's description."""
        raw = self.fields.get("rawOutput", "")
        if raw and isinstance(raw, str):
            return raw
        shown = "\n".join(part["content"].get("text", "") for part in self._content("content"))
        return shown or "".join(self.printed) or (json.dumps(raw, ensure_ascii=False) if raw else "")

    def calls_one_of(self, names: Collection[str]) -> bool:
        """Whether it is a call to our own server. A model writes a command's title, so that is no proof."""
        if self.fields.get("_meta", {}).get("is_mcp_tool_call"):
            return self.given.get("server") == SERVER
        called = self.fields.get("name") or self.title
        ours = {spelling for name in names for spelling in (f"mcp__{SERVER}__{name}", f"{SERVER}_{name}")}
        return self.kind == "other" and called in ours

    def rated(self, workspace: Path) -> Tool:
        """Only reads and edits that are known to stay in the workspace are below R3."""
        if self.kind not in (*READS, *EDITS):
            return _tool(self.kind, Effect.EXTERNAL, Risk.R3)
        paths = [each["path"] for each in (*self.fields.get("locations", ()), *self._content("diff"))]
        inside = bool(paths) and all(_is_plain_file(workspace, path) for path in paths)
        if self.kind in READS:
            return _tool(self.kind, Effect.READ, Risk.R0 if inside else Risk.R3, elsewhere=not inside)
        if inside:
            return _tool(self.kind, Effect.WRITE, Risk.R1)
        return _tool(self.kind, Effect.EXTERNAL, Risk.R3, elsewhere=True)

    def _content(self, kind: str) -> list[dict[str, Any]]:
        return [part for part in self.fields.get("content", ()) if part["type"] == kind]


def _is_plain_file(workspace: Path, path: str) -> bool:
    """Hidden files do not count: programs obey what they find in `.git` and the like."""
    root = os.path.realpath(workspace)
    parts = Path(os.path.relpath(os.path.realpath(workspace / path), root)).parts
    return not path.startswith("~") and not any(part.startswith(".") for part in parts)


def _tool(kind: str, effect: Effect, risk: Risk, *, elsewhere: bool = False) -> Tool:
    """The two names keep an "always allow" for the workspace from covering other places."""
    return Tool(f"{PROGRAM_TOOL}{kind}{'_elsewhere' if elsewhere else ''}", "", {}, effect, risk, _never)


def _never(caller: Caller, arguments: dict[str, Any]) -> NoReturn:
    raise AssertionError("The program runs its own tools.")

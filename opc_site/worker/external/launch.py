"""How each program is pointed at its model, kept asking for permission, and kept from calling home."""

import asyncio
import json
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from opc_site.agents.runners import Runner
from opc_site.llm.endpoints import VARIABLES, Endpoint
from opc_site.llm.messages import ModelError
from opc_site.llm.models import Kind
from opc_site.llm.resolved import Model
from opc_site.teams.addresses import check_url
from opc_site.worker.external import SERVER
from opc_site.worker.external.enclosure import enclosed

# Programs refuse to start without a key, even for a server that takes none.
NO_KEY = "none"


@dataclass
class Launch:
    environment: dict[str, str]
    # The session mode in which it asks before it acts.
    mode: str = ""
    # The program's own options for a session.
    meta: dict[str, Any] = field(default_factory=dict)
    reports_last_call_only: bool = False
    command: list[str] = field(default_factory=list)
    # Their text, by their paths in its home.
    files: dict[str, str] = field(default_factory=dict)


def launch_for(
    runner: Runner, model: Model, *, home: Path, workspace: Path, effort: str, may_write: bool
) -> Launch:
    """Of the server's environment, only PATH is passed on."""
    launch = PREPARERS.get(runner.slug, _registered)(model, workspace, effort)
    launch.command = enclosed(runner.resolved(), home=home, workspace=workspace, may_write=may_write)
    launch.mode = runner.mode or launch.mode
    launch.environment |= {
        "PATH": os.environ.get("PATH", os.defpath),
        "HOME": str(home),
        **dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(home / "tmp")),
        "LANG": "C.UTF-8",
        "DO_NOT_TRACK": "1",
    }
    for name, text in launch.files.items():
        _write(home / name, text)
    return launch


def _write(path: Path, text: str) -> None:
    """The program can write in its home, so a link there is not followed."""
    if path.parent.is_symlink():
        path.parent.unlink()
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(text, encoding="utf-8")


async def check_address(endpoint: Endpoint) -> None:
    """The program makes its own connections, so a team's address can only be judged before it starts."""
    if endpoint.origin == "team":
        try:
            await asyncio.to_thread(check_url, endpoint.base_url)
        except ValidationError as error:
            raise ModelError(" ".join(error.messages), retryable=False) from None


def _registered(model: Model, workspace: Path, effort: str) -> Launch:
    endpoint = model.endpoint
    key, address = VARIABLES["anthropic" if endpoint.kind == Kind.ANTHROPIC else "openai"]
    return Launch({key: endpoint.api_key or NO_KEY, address: endpoint.base_url, "MODEL": model.name})


def _claude_code(model: Model, workspace: Path, effort: str) -> Launch:
    if model.endpoint.kind != Kind.ANTHROPIC:
        raise ModelError(
            f"Claude Code cannot use {model.ref}. Give its agent a model of an Anthropic provider.",
            retryable=False,
        )
    environment = {
        "ANTHROPIC_API_KEY": model.endpoint.api_key or NO_KEY,
        "ANTHROPIC_BASE_URL": model.endpoint.base_url,
        "ANTHROPIC_MODEL": model.name,
        "ANTHROPIC_DEFAULT_HAIKU_MODEL": model.name,
        "ENABLE_TOOL_SEARCH": "false",
        # By default it tries even a refused key for minutes. OPC tries a failed turn again by itself.
        "CLAUDE_CODE_MAX_RETRIES": "2",
        "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
        **({"CLAUDE_CODE_EFFORT_LEVEL": effort} if effort else {}),
    }
    # Settings in the workspace could add hooks and allow rules, and anyone in the team can put them there.
    options = {"settingSources": [], "strictMcpConfig": True, "allowDangerouslySkipPermissions": False}
    # Its other tools start work that outlives the prompt, or act without asking.
    tools = ["Bash", "Read", "Edit", "Write", "Glob", "Grep", "NotebookEdit", "WebFetch", "WebSearch"]
    return Launch(environment, mode="default", meta={"claudeCode": {"options": {**options, "tools": tools}}})


def _codex(model: Model, workspace: Path, effort: str) -> Launch:
    if model.endpoint.kind in (Kind.ANTHROPIC, Kind.GEMINI):
        raise ModelError(
            f"Codex cannot use {model.ref}. Give its agent a model that is served by OpenAI's Responses API.",
            retryable=False,
        )
    provider = {"name": "OPC", "base_url": model.endpoint.base_url, "env_key": "OPENAI_API_KEY"}
    config = {
        "model": model.name,
        "model_provider": "opc",
        "model_providers": {"opc": provider},
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        # It would obey a `.codex` folder in a workspace that it trusts.
        "projects": {str(workspace): {"trust_level": "untrusted"}},
        "web_search": "disabled",
        # Subagents could choose another model, and a goal would go on after the prompt has been answered.
        "features": dict.fromkeys(("plugins", "apps", "multi_agent", "goals"), False),
        "shell_environment_policy": {"exclude": ["OPENAI_API_KEY"]},
        **({"model_reasoning_effort": effort} if effort else {}),
    }
    environment = {
        "OPENAI_API_KEY": model.endpoint.api_key or NO_KEY,
        "MODEL_PROVIDER": "opc",
        "INITIAL_AGENT_MODE": "read-only",
        "NO_BROWSER": "1",
    }
    text = "".join(f"{name} = {_toml(value)}\n" for name, value in config.items())
    return Launch(environment, mode="read-only", files={".codex/config.toml": text})


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(name)} = {_toml(part)}" for name, part in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _opencode(model: Model, workspace: Path, effort: str) -> Launch:
    endpoint = model.endpoint
    package = {Kind.ANTHROPIC.value: "anthropic", Kind.OPENAI.value: "openai"}.get(endpoint.kind)
    provider = {
        "npm": f"@ai-sdk/{package or 'openai-compatible'}",
        "options": {
            "baseURL": endpoint.base_url + ("/v1" if endpoint.kind == Kind.ANTHROPIC else ""),
            "apiKey": "{env:MODEL_API_KEY}",
        },
        "models": {
            "model": {"id": "{env:MODEL}", "limit": {"context": model.window, "output": model.max_output}}
        },
    }
    unasked = ("read", "glob", "grep", "list", "todowrite", f"{SERVER}_*")
    config = {
        "provider": {"opc": provider},
        "enabled_providers": ["opc"],
        "model": "opc/model",
        "agent": {"title": {"disable": True}},
        # By default it asks for almost nothing. A subagent's requests never reach its client.
        "permission": {"*": "ask", **dict.fromkeys(unasked, "allow"), "task": "deny", "question": "deny"},
        "share": "disabled",
        **dict.fromkeys(("autoupdate", "snapshot", "formatter", "lsp"), False),
    }
    off = ("PROJECT_CONFIG", "AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
    return Launch(
        {
            "MODEL": model.name,
            "MODEL_API_KEY": endpoint.api_key or NO_KEY,
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            **{f"OPENCODE_DISABLE_{name}": "1" for name in off},
            # It would fetch its plugin library into each new home.
            "npm_config_offline": "true",
        },
        reports_last_call_only=True,
    )


PREPARERS: dict[str, Callable[[Model, Path, str], Launch]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "opencode": _opencode,
}

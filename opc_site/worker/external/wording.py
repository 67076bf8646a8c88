"""A thread's messages as the one text that a program is prompted with."""

import json
from collections.abc import Sequence
from typing import Any

from opc_site.engine.prompting import Prompts
from opc_site.llm.messages import Message, ToolSpec
from opc_site.worker.external import SERVER

prompts = Prompts(__file__)


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def prompt_text(
    messages: Sequence[Message],
    *,
    heard: int,
    system: str,
    calls: Sequence[ToolSpec],
    results: Sequence[ToolSpec],
    by_mcp: bool,
) -> str:
    """The program's session has the first `heard` messages already."""
    names = {call.id: call.name for message in messages for call in message.calls}
    return prompts(
        "prompt",
        system=system,
        messages=[(message, names.get(message.call_id)) for message in messages[heard:]],
        server=SERVER,
        calls=calls,
        results=[spec.name for spec in results],
        schemas=[] if by_mcp else [(spec, as_json(spec.parameters)) for spec in (*calls, *results)],
    )

"""Our side of the Agent Client Protocol. What needs the database is queued for the turn's loop."""

import asyncio
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from acp import PROTOCOL_VERSION, RequestError, schema, text_block
from acp.client import ClientSideConnection

from opc_site.llm.messages import Draft, Usage
from opc_site.llm.results import parse_arguments
from opc_site.text import storable
from opc_site.tools.scrubbing import scrub
from opc_site.worker.external import SERVER
from opc_site.worker.external.deeds import Deed
from opc_site.worker.external.launch import Launch
from opc_site.worker.external.process import Pipes

log = logging.getLogger(__name__)

# A secret may be split between chunks, so this much is scrubbed again with each.
OVERLAP = 500


@dataclass
class Question:
    """A request for permission. Its answer is yes, no, or None if the prompt is being cancelled."""

    deed: Deed
    answer: asyncio.Future[bool | None] = field(default_factory=asyncio.Future)


# A deed is queued at each update. None only says that something else has changed.
Event = Question | Deed | None


class Client:
    def __init__(
        self, pipes: Pipes, *, events: asyncio.Queue[Event], draft: Draft, secrets: Sequence[str]
    ) -> None:
        self.connection = ClientSideConnection(self, pipes)  # type: ignore[arg-type]
        self.events, self.draft, self.secrets = events, draft, secrets
        self.session_id = ""
        self.by_mcp = False
        # Before the prompt, updates are a loaded session's history.
        self.prompted = False
        self.deeds: dict[str, Deed] = {}
        # The size of its context after each of its model calls, for want of a better count.
        self.contexts: list[int] = []

    async def open(
        self, launch: Launch, *, workspace: Path, url: str, authorization: str, resume: str
    ) -> bool:
        """Whether it has resumed the session `resume`. If not, it has started another."""
        about = await self.connection.initialize(protocol_version=PROTOCOL_VERSION)
        can = about.agent_capabilities or schema.AgentCapabilities()
        self.by_mcp = bool(can.mcp_capabilities and can.mcp_capabilities.http)
        headers = [schema.HttpHeader(name="Authorization", value=authorization)]
        servers = (
            [schema.HttpMcpServer(type="http", name=SERVER, url=url, headers=headers)] if self.by_mcp else []
        )
        place: dict[str, Any] = {"cwd": str(workspace), "mcp_servers": servers, **launch.meta}
        if resume and can.load_session:
            try:
                await self.connection.load_session(session_id=resume, **place)
                self.session_id = resume
            except RequestError as error:
                log.warning("A program could not load its session: %s", self.clean(str(error)))
        if not (resumed := bool(self.session_id)):
            self.session_id = (await self.connection.new_session(**place)).session_id
        if launch.mode:
            await self.connection.set_session_mode(session_id=self.session_id, mode_id=launch.mode)
        return resumed

    async def prompt(self, text: str) -> schema.PromptResponse:
        self.prompted = True
        return await self.connection.prompt(session_id=self.session_id, prompt=[text_block(text)])

    async def cancel(self) -> None:
        await self.connection.cancel(session_id=self.session_id)

    def clean(self, text: str) -> str:
        return storable(scrub(text, self.secrets))

    async def session_update(self, session_id: str, update: Any, **_meta: Any) -> None:
        if not self.prompted:
            return
        if isinstance(update, schema.AgentMessageChunk) and isinstance(
            update.content, schema.TextContentBlock
        ):
            text = self.clean((self.draft.text.pop() if self.draft.text else "") + update.content.text)
            self.draft.text += filter(None, [text[:-OVERLAP], text[-OVERLAP:]])
            self.draft.received += len(update.content.text)
        elif isinstance(update, schema.ToolCallStart | schema.ToolCallProgress):
            self.events.put_nowait(self._describe(update))
        elif isinstance(update, schema.UsageUpdate) and self.contexts[-1:] != [update.used]:
            self.contexts.append(update.used)
            self.events.put_nowait(None)

    async def request_permission(
        self,
        session_id: str,
        tool_call: schema.ToolCallUpdate,
        options: list[schema.PermissionOption],
        **_meta: Any,
    ) -> schema.RequestPermissionResponse:
        """Never chooses "always": the program would stop asking."""
        deed = self._describe(tool_call)
        self.events.put_nowait(question := Question(deed))
        kind = {True: "allow_once", False: "reject_once", None: ""}[await question.answer]
        if chosen := next((option for option in options if option.kind == kind), None):
            selected = schema.AllowedOutcome(outcome="selected", option_id=chosen.option_id)
            return schema.RequestPermissionResponse(outcome=selected)
        return schema.RequestPermissionResponse(outcome=schema.DeniedOutcome(outcome="cancelled"))

    def _describe(
        self, update: schema.ToolCallUpdate | schema.ToolCallStart | schema.ToolCallProgress
    ) -> Deed:
        if update.tool_call_id not in self.deeds:
            self.deeds[update.tool_call_id] = Deed(update.tool_call_id)
            # Only what it says after its last tool call is its reply.
            self.draft.text.clear()
        deed = self.deeds[update.tool_call_id]
        fields = json.dumps(update.model_dump(by_alias=True, exclude_none=True))
        deed.fields |= parse_arguments(scrub(fields, self.secrets)) or {"kind": "other"}
        return deed


def reported_usage(response: schema.PromptResponse) -> Usage | None:
    if not (usage := response.usage) or not usage.total_tokens:
        return None
    output = min(usage.output_tokens or 0, usage.total_tokens)
    # Programs differ on whether `input_tokens` includes the cached ones, and agree on the total.
    return Usage(
        usage.total_tokens - output, output, usage.cached_read_tokens or 0, usage.cached_write_tokens or 0
    )

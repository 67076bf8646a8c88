"""The MCP server at which a program makes the calls of its turn. It lives as long as the program."""

import hmac
import secrets
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web

from opc_site.limits import PROGRAM_MESSAGE_BYTES
from opc_site.llm.messages import ToolSpec
from opc_site.worker.external import SERVER

PROTOCOL = "2025-06-18"
METHOD_NOT_FOUND = -32601


class Desk:
    def __init__(self, specs: Sequence[ToolSpec], take: Callable[[str, Any], str]) -> None:
        """`take` is given a call's name and arguments, and gives what the program is told."""
        self.specs, self.take = specs, take
        self.authorization = f"Bearer {secrets.token_urlsafe(32)}"

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[dict[str, Any]]:
        """Gives its address, as the Agent Client Protocol writes one."""
        app = web.Application(client_max_size=PROGRAM_MESSAGE_BYTES)
        app.router.add_post("/mcp", self._serve)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            url = f"http://127.0.0.1:{runner.addresses[0][1]}/mcp"
            yield {
                "type": "http",
                "url": url,
                "headers": [{"name": "Authorization", "value": self.authorization}],
            }
        finally:
            await runner.cleanup()

    async def _serve(self, request: web.Request) -> web.Response:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, self.authorization.encode()):
            raise web.HTTPForbidden
        try:
            message = await request.json()
            if "id" not in message:
                return web.Response(status=202)
            answer = self._answer(message["method"], message.get("params") or {})
        except (ValueError, RecursionError, KeyError, TypeError):
            raise web.HTTPBadRequest(text="This is not a JSON-RPC request.") from None
        return web.json_response({"jsonrpc": "2.0", "id": message["id"], **answer})

    def _answer(self, method: str, params: dict[str, Any]) -> dict[str, Any]:
        result: dict[str, Any] = {}
        if method == "initialize":
            about = {"name": SERVER, "version": "1"}
            result = {"protocolVersion": PROTOCOL, "capabilities": {"tools": {}}, "serverInfo": about}
        elif method == "tools/list":
            result["tools"] = [
                {"name": spec.name, "description": spec.description, "inputSchema": spec.parameters}
                for spec in self.specs
            ]
        elif method == "tools/call":
            said = self.take(str(params["name"]), params.get("arguments") or {})
            result["content"] = [{"type": "text", "text": said}]
        elif method != "ping":
            return {"error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}}
        return {"result": result}

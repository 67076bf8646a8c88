"""A capability provider that a test scripts, served as a real MCP server from a thread."""

import asyncio
import json
import socket
import threading
from collections import Counter
from contextlib import contextmanager

import mcp_types as types
import uvicorn
from mcp.server import Server

from tests.support.waiting import eventually

TOOLS = ["agent_describe", "agent_plan", "agent_execute", "agent_status", "agent_cancel"]
SCHEMA = {"type": "object", "properties": {"page": {"type": "integer"}}}


def reading(key, *after, **fields):
    return {
        "id": key,
        "label": f"Do {key}",
        "requiredCapability": "wiki",
        "operation": "build",
        "dependsOn": list(after),
        "parallelizable": True,
        "inputRefs": [],
        "locks": [],
        "requiresApproval": False,
        "idempotencyKey": f"key-{key}",
        "progressWeight": 1,
        **fields,
    }


def mutation(key, *after, **fields):
    return reading(key, *after, **{"requiresApproval": True, "locks": [f"lock-{key}"], **fields})


def plan(*tasks, groups=(), **fields):
    return {
        "contractVersion": "1",
        "agentInstanceId": "wiki-1",
        "capability": "wiki",
        "summary": {"label": "Build the wiki", "initialSynthesis": ["Page by page."], "estimatedTasks": 1},
        "groups": [
            {"id": each, "label": f"Group {each}"} if isinstance(each, str) else each for each in groups
        ],
        "tasks": list(tasks),
        **fields,
    }


class Provider:
    """A job succeeds at its first poll, unless `statuses` has a status or an answer for its task."""

    def __init__(self):
        self.reset()

    def reset(self):
        self.plan, self.statuses, self.calls, self.jobs = plan(reading("a")), {}, [], {}
        self.capability, self.health, self.limits, self.orchestration = "wiki", "available", {}, {}
        # Called with each order once its job exists, before the answer goes out.
        self.on_execute = lambda order: None
        self.live, self.most_live, self.mutation_class = set(), 0, None

    def asked(self, tool):
        return [arguments for name, arguments in self.calls if name == tool]

    @property
    def executed(self):
        return Counter(order["taskId"] for order in self.asked("agent_execute"))

    def hold(self, *keys):
        self.statuses |= dict.fromkeys(keys, "running")

    def release(self, *keys):
        for key in keys or list(self.statuses):
            del self.statuses[key]

    def polled(self, key):
        """Waits until a job of this task is asked after again."""

        def polls():
            return sum(self.jobs[each["jobId"]] == key for each in self.asked("agent_status"))

        before = polls()
        eventually(lambda: polls() > before, timeout=60, what=f"a poll of {key}")

    def agent_describe(self, arguments):
        capability = {"id": self.capability, "description": "Builds wikis.", "inputSchema": SCHEMA}
        capability["mutationClass"] = self.mutation_class
        return {
            "contractVersion": "1",
            "capabilities": [capability | {"supportedOperations": ["build"]}] if self.capability else [],
            "orchestration": {"canPlan": True, "canExecute": True, "supportsIdempotency": True}
            | self.orchestration,
            "limits": {"recommendedConcurrency": 8, "maxConcurrency": 8} | self.limits,
            "health": {"status": self.health},
        }

    def agent_plan(self, arguments):
        return self.plan() if callable(self.plan) else self.plan

    def agent_execute(self, order):
        job_id = f"{order['runId']}/{order['idempotencyKey'] or order['taskId']}"
        self.jobs[job_id] = order["taskId"]
        self.live.add(job_id)
        self.most_live = max(self.most_live, len(self.live))
        return self.on_execute(order) or {"accepted": True, "jobId": job_id, "status": "queued"}

    def agent_status(self, arguments):
        key = self.jobs[job_id := arguments["jobId"]]
        done = {"status": "done", "result": {"status": "succeeded", "outputRefs": [f"made-{key}"]}}
        if isinstance(said := self.statuses.get(key, done), Exception):
            return said
        answer = {"status": said} if isinstance(said, str) else said
        if answer["status"] != "running":
            self.live.discard(job_id)
        return {"jobId": job_id, **answer}

    def agent_cancel(self, arguments):
        self.statuses[self.jobs[arguments["jobId"]]] = "cancelled"
        return {}


@contextmanager
def serving(provider, tools=TOOLS, host="127.0.0.1"):
    """Gives the provider its `url`. An answer that is text goes out as it is, and an exception is raised."""

    async def list_tools(context, params):
        return types.ListToolsResult(
            tools=[types.Tool(name=n, input_schema={"type": "object"}) for n in tools]
        )

    async def call_tool(context, params):
        provider.calls.append((params.name, params.arguments))
        answer = await asyncio.to_thread(getattr(provider, params.name), params.arguments)
        if isinstance(answer, Exception):
            raise answer
        text = answer if isinstance(answer, str) else json.dumps(answer)
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)])

    app = Server("wiki", on_list_tools=list_tools, on_call_tool=call_tool).streamable_http_app(
        host=host, json_response=True
    )
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server((host, 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        provider.url = f"http://{host}:{listener.getsockname()[1]}/mcp"
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield provider
        server.should_exit = True
        thread.join(30)

"""A capability provider that compresses a folder's logs, and then lists their checksums.

Run it as an MCP server with the command: python log_archiver.py FOLDER
"""

import gzip
import hashlib
import json
import shutil
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from mcp.server.mcpserver import MCPServer

Json = dict[str, Any]

FOLDER = Path(sys.argv[1])
# Each job's order and result are kept here, so that a job outlives this process.
JOBS = FOLDER / ".jobs"
CAPABILITY = {
    "id": "logs.archive",
    "version": "1",
    "description": "Compresses the .log files of a folder, and lists their checksums. Delegate `compress`.",
    "inputSchema": {
        "type": "object",
        "properties": {"file": {"type": "string", "description": "One log. Leave it out for all."}},
    },
    "outputSchema": {"type": "object"},
    "supportedOperations": ["compress", "checksum"],
    "mutationClass": "files",
}

server = MCPServer("log-archiver")
pool = ThreadPoolExecutor(4)
started: dict[str, Future[None]] = {}


@server.tool()
def agent_describe() -> Json:
    return {
        "contractVersion": "1",
        "agentInstanceId": "log-archiver",
        "displayName": "Log archiver",
        "capabilities": [CAPABILITY],
        "orchestration": {
            "canPlan": True,
            "canExecute": True,
            "canCancel": True,
            "supportsIdempotency": True,
        },
        "limits": {"recommendedConcurrency": 4, "maxConcurrency": 4},
        "health": {"status": "available" if FOLDER.is_dir() else "unavailable"},
    }


@server.tool()
def agent_plan(workspace: Json, arguments: Json | None = None) -> Json:
    wanted, revision = (arguments or {}).get("file"), workspace["revision"]
    tasks = [
        task(log.name, f"Compress {log.name}", "compress", revision, weight=log.stat().st_size)
        | {"groupId": "logs", "arguments": {"file": log.name}}
        for log in sorted(FOLDER.glob("*.log"))
        if wanted in (None, log.name)
    ]
    tasks.append(task("SHA256SUMS", "List the checksums", "checksum", revision) | {"dependsOnGroup": "logs"})
    return {
        "contractVersion": "1",
        "agentInstanceId": "log-archiver",
        "capability": CAPABILITY["id"],
        "summary": {
            "label": "Archive the logs",
            "initialSynthesis": ["Each log is replaced by a compressed copy."],
            "estimatedTasks": len(tasks),
        },
        "groups": [{"id": "logs", "label": "Compress the logs", "progressWeight": 9}],
        "tasks": tasks,
    }


def task(file: str, label: str, operation: str, revision: str, weight: int = 1) -> Json:
    return {
        "id": file,
        "label": label,
        "requiredCapability": CAPABILITY["id"],
        "operation": operation,
        "dependsOn": [],
        "parallelizable": True,
        "inputRefs": [],
        "locks": [f"logs:{file}"],
        "requiresApproval": True,
        "idempotencyKey": f"{revision}:{file}",
        "progressWeight": weight,
    }


@server.tool()
async def agent_execute(operation: str, idempotencyKey: str, arguments: Json) -> Json:
    job_id = hashlib.sha256(idempotencyKey.encode()).hexdigest()[:16]
    if not job_file(job_id).exists():
        save(job_id, {"status": "running", "operation": operation, "file": arguments.get("file", "")})
    return {"accepted": True, **await agent_status(job_id)}


@server.tool()
async def agent_status(jobId: str) -> Json:
    job = json.loads(job_file(jobId).read_text())
    if job["status"] == "running" and jobId not in started:
        started[jobId] = pool.submit(work, jobId, job)
    return {"jobId": jobId, "status": job["status"], "result": job.get("result")}


@server.tool()
async def agent_cancel(jobId: str) -> Json:
    """A job that has begun is left to finish."""
    if cancelled := jobId in started and started[jobId].cancel():
        save(jobId, {"status": "cancelled"})
    return {"cancelled": cancelled}


def work(job_id: str, job: Json) -> None:
    try:
        made = compress(job["file"], job_id) if job["operation"] == "compress" else checksum()
        result = {"status": "succeeded", "outputRefs": [made.name], "metrics": {"bytes": made.stat().st_size}}
    except OSError as error:
        result = {"status": "failed", "error": {"code": "file_error", "message": str(error)}}
    save(job_id, {"status": result["status"], "result": result})


def compress(name: str, job_id: str) -> Path:
    """It can be cut short at any point and done again."""
    log = FOLDER / Path(name).name
    if not (archive := FOLDER / f"{log.name}.{job_id[:8]}.gz").exists():
        with log.open("rb") as source, gzip.open(part := archive.with_suffix(".part"), "wb") as target:
            shutil.copyfileobj(source, target)
        part.replace(archive)
    log.unlink(missing_ok=True)
    return archive


def checksum() -> Path:
    with (listing := FOLDER / "SHA256SUMS").open("w") as lines:
        for archive in sorted(FOLDER.glob("*.gz")):
            with archive.open("rb") as source:
                print(f"{hashlib.file_digest(source, 'sha256').hexdigest()}  {archive.name}", file=lines)
    return listing


def job_file(job_id: str) -> Path:
    return JOBS / f"{Path(job_id).name}.json"


def save(job_id: str, job: Json) -> None:
    JOBS.mkdir(exist_ok=True)
    (part := job_file(job_id).with_suffix(".part")).write_text(json.dumps(job))
    part.replace(job_file(job_id))


server.run()

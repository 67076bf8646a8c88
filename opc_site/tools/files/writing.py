import io
import os
import threading

from opc_site.tools.arguments import define_tool
from opc_site.tools.tool import Caller, Effect, Outcome, Risk, ToolError
from opc_site.tools.workspace import paths
from opc_site.tools.workspace.revisions import EditFile, Revision, WriteFile
from opc_site.tools.workspace.seen import WHOLE, Seen, version_of
from opc_site.tools.workspace.store import Store
from opc_site.tools.workspace.threads import off_loop
from opc_site.tools.workspace.writing import existing, install


async def revise(caller: Caller, revision: Revision) -> Outcome:
    cancelled = threading.Event()
    try:
        return await off_loop(lambda: _revise(caller, revision, cancelled))
    finally:
        cancelled.set()


def _revise(caller: Caller, revision: Revision, cancelled: threading.Event) -> Outcome:
    store, path = Store(caller.session_id), paths.clean(revision.path)
    if not path or revision.path.endswith("/"):
        raise ToolError("path must name a file, such as notes/plan.md. Its folders are made with it.")
    seen = Seen(store, caller.thread_id, path)
    with store.locked(), existing(store, path) as current:
        if cancelled.is_set():
            raise ToolError("Cancelled while waiting for another write.")
        content = revision.apply(current)
        unread = seen.unread_from(version_of(current)) if current else WHOLE
        replaces_all = isinstance(revision, WriteFile)
        if replaces_all and current and unread != WHOLE and not _holds(current, content):
            rest = f" from offset={unread}" if unread > 1 else ""
            raise ToolError(
                f"Not written: {path} has content that you have not seen. "
                f"Read it first{rest} and keep what others wrote, or use edit_file."
            )
        text = f"{'Wrote' if replaces_all else 'Edited'} {path} ({len(content)} bytes)."
        digest = store.keep([content])
        outcome = install(store, path, digest, current, text)
        # An edit shows the thread nothing of the rest of the file.
        if replaces_all or unread == WHOLE:
            seen.read(digest)
        return outcome


def _holds(file: io.FileIO, content: bytes) -> bool:
    return os.pread(file.fileno(), len(content) + 1, 0) == content


# Neither is idempotent: a repeat after a crash would find no change, and leave the first off the record.
WRITE_FILE = define_tool(
    name="write_file",
    description="Create or replace a text file.",
    arguments=WriteFile,
    run=revise,
    effect=Effect.WRITE,
    risk=Risk.R1,
)
EDIT_FILE = define_tool(
    name="edit_file",
    description="Replace one passage in a text file.",
    arguments=EditFile,
    run=revise,
    effect=Effect.WRITE,
    risk=Risk.R1,
)

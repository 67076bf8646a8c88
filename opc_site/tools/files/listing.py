from pydantic import BaseModel, Field

from opc_site.tools.arguments import define_tool
from opc_site.tools.files.reading import PAGE_BYTES
from opc_site.tools.tool import Caller, Effect, Outcome, Risk
from opc_site.tools.workspace import paths
from opc_site.tools.workspace.store import Store
from opc_site.tools.workspace.threads import off_loop

FILES_SHOWN = 500


class ListFiles(BaseModel):
    path: str = Field("", description="Folder")
    offset: int | None = Field(None, ge=0)


async def list_files(caller: Caller, arguments: ListFiles) -> Outcome:
    # A model that asks for "/" means the top of the workspace.
    folder = "" if arguments.path == "/" else paths.clean(arguments.path)

    def listing() -> Outcome:
        shown: list[str] = []
        room = PAGE_BYTES
        files = paths.walk(Store(caller.session_id).root, folder, paths.GENERATED)
        for number, (path, status) in enumerate(files, 1):
            if number < (arguments.offset or 1):
                continue
            line = f"{path} ({status.st_size} bytes)"
            room -= len(line.encode()) + 1
            if room < 0 or len(shown) == FILES_SHOWN:
                shown.append(f"[There are more. List one folder, or go on with offset={number}.]")
                break
            shown.append(line)
        return Outcome("\n".join(shown) or "[No files.]")

    return await off_loop(listing)


LIST_FILES = define_tool(
    name="list_files",
    description="List the workspace's files.",
    arguments=ListFiles,
    run=list_files,
    effect=Effect.READ,
    risk=Risk.R0,
    idempotent=True,
)

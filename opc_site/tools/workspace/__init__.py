from opc_site.tools.workspace.store import chunks_of
from opc_site.tools.workspace.threads import streamed
from opc_site.tools.workspace.tracking import tracked
from opc_site.tools.workspace.workspace import Workspace

__all__ = ["Workspace", "chunks_of", "streamed", "tracked"]

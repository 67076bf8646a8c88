from opc_site.cli.terminal import tell
from opc_site.engine.models import Run
from opc_site.engine.receipts import receipt_of
from opc_site.tools.workspace import Workspace

FILES_LISTED = 20


def tell_files(run: Run) -> None:
    """Says what the run has written, and where that is."""
    if files := receipt_of(run).files:
        tell(f"Files, in {Workspace(run.session_id).root}:")
        for file in files[:FILES_LISTED]:
            tell(f"  {file.path} ({file.change})")
        if more := len(files[FILES_LISTED:]):
            tell(f"  and {more} more")

from collections.abc import Sequence

from django.utils.translation import gettext as _

from opc_site.tools.files.listing import LIST_FILES
from opc_site.tools.files.reading import READ_FILE
from opc_site.tools.files.searching import SEARCH_FILES
from opc_site.tools.files.writing import EDIT_FILE, WRITE_FILE
from opc_site.tools.registry import FixedTools, ToolInfo

TOOLS = {tool.name: tool for tool in (READ_FILE, LIST_FILES, SEARCH_FILES, WRITE_FILE, EDIT_FILE)}


class FileTools:
    def claims(self, name: str) -> bool:
        return name in TOOLS

    def load(self, team_id: str, names: Sequence[str]) -> FixedTools:
        return FixedTools({name: TOOLS[name] for name in names})

    def unknown(self, team_id: str, names: Sequence[str]) -> list[str]:
        return []

    def describe(self, team_id: str) -> list[ToolInfo]:
        return [ToolInfo.of(tool, _("Files")) for tool in TOOLS.values()]

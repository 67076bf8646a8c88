from collections.abc import Sequence

from django.utils.translation import gettext as _

from opc_site.tools.models import WebSearch
from opc_site.tools.registry import FixedTools, ToolInfo
from opc_site.tools.web.fetching import FETCH_URL
from opc_site.tools.web.searching import web_search_tool


class WebTools:
    def claims(self, name: str) -> bool:
        return name in ("fetch_url", "web_search")

    def load(self, team_id: str, names: Sequence[str]) -> FixedTools:
        tools = {"fetch_url": FETCH_URL} if "fetch_url" in names else {}
        if "web_search" in names:
            tools["web_search"] = web_search_tool(WebSearch.objects.filter(team_id=team_id).first())
        return FixedTools(tools)

    def unknown(self, team_id: str, names: Sequence[str]) -> list[str]:
        return []

    def describe(self, team_id: str) -> list[ToolInfo]:
        return [ToolInfo.of(tool, _("Web")) for tool in (FETCH_URL, web_search_tool(None))]

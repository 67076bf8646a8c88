from django.http import HttpResponse

from opc_site.teams.access import origin_of
from opc_site.teams.api.base import ApiRequest, TeamView
from opc_site.teams.models import Role


class McpEndpoint(TeamView):
    """Every message is a POST, so each tool checks the role for itself."""

    schema = None
    keyed = False
    write_role = Role.VIEWER

    def post(self, request: ApiRequest) -> HttpResponse:  # type: ignore[override]
        # The package takes a second to import, which must hold up neither the start nor the event loop.
        from opc_site.clients.mcp.server import McpReply
        from opc_site.clients.mcp.tools import Caller

        return McpReply(Caller(request.member, origin_of(request)), request.data)

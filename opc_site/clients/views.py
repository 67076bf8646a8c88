"""The Settings page that says how to point a client at OPC."""

import json

from django.http import HttpResponse
from django.shortcuts import render

from opc_site.clients.chat.exchanges import models_of
from opc_site.teams.access import TeamRequest, origin_of, team_page


@team_page()
def connect(request: TeamRequest) -> HttpResponse:
    origin = origin_of(request)
    server = {"type": "http", "url": f"{origin}/mcp", "headers": {"Authorization": "Bearer YOUR_TOKEN"}}
    header = '"Authorization: Bearer $TOKEN"'
    context = {
        "command": f"claude mcp add --transport http opc {origin}/mcp --header {header}",
        "configuration": json.dumps({"mcpServers": {"opc": server}}, indent=2),
        "base_url": f"{origin}/v1",
        "models": models_of(request.team),
    }
    return render(request, "clients/connect.html", context)

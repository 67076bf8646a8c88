from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from opc_site import limits
from opc_site.search.commands import commands_for
from opc_site.search.kinds import KINDS, search
from opc_site.teams.access import TeamRequest, team_page
from opc_site.text import storable

OF_EACH_KIND = 5
IN_THE_PALETTE = 4


def query_of(request: HttpRequest) -> str:
    return storable(request.GET.get("q", ""))[: limits.SEARCH_CHARACTERS].strip()


@team_page()
def search_page(request: TeamRequest) -> HttpResponse:
    query = query_of(request)
    kind = next((each.name for each in KINDS if each.name == request.GET.get("kind")), "")
    limit = limits.SEARCH_RESULTS if kind else OF_EACH_KIND
    groups = search(team=request.team, query=query, limit=limit, kind=kind)
    return render(
        request, "search/page.html", {"query": query, "kind": kind, "kinds": KINDS, "groups": groups}
    )


@team_page()
def palette(request: TeamRequest) -> HttpResponse:
    query = query_of(request)
    commands = [
        command
        for command in commands_for(request.member)
        if all(word in str(command.label).casefold() for word in query.casefold().split())
    ]
    groups = search(team=request.team, query=query, limit=IN_THE_PALETTE)
    return render(request, "search/options.html", {"query": query, "commands": commands, "groups": groups})

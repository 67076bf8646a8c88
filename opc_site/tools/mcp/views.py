from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from opc_site.teams.access import TeamRequest, refusal, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.models import Role
from opc_site.tools.mcp import services
from opc_site.tools.mcp.catalog import catalog
from opc_site.tools.mcp.forms import RatingForm, server_form
from opc_site.tools.mcp.source import all_of
from opc_site.tools.models import McpServer

TOOLS_A_PAGE = 100


def find(request: TeamRequest, slug: str) -> McpServer:
    return get_object_or_404(McpServer, team=request.team, slug=slug)


def operators_only(request: TeamRequest) -> HttpResponse:
    return refusal(request, _("Your role does not allow this"), str(services.OPERATORS_ONLY), status=403)


@team_page(role=Role.OWNER)
def servers(request: TeamRequest) -> HttpResponse:
    rows = request.team.mcp_servers.annotate(listed=Count("tools", filter=Q(tools__listed=True)))
    return render(request, "tools/servers.html", {"servers": rows.order_by("slug")})


@team_page(role=Role.OWNER)
def edit_server(request: TeamRequest, slug: str | None = None) -> HttpResponse:
    server = find(request, slug) if slug else None
    is_command = bool(server.command) if server else "command" in request.GET
    if is_command and not request.user.is_superuser:
        return operators_only(request)
    form = server_form(request.POST or None, server or McpServer(), is_command=is_command)
    if form.is_valid():
        with errors_on(form):
            draft = services.prepare_server(
                team=request.team, by=request.user, server=server, **form.changes()
            )
            saved = services.save_server(draft=draft)
            messages.success(request, _("Server saved."))
            return redirect("mcp-server", saved.slug)
    return render(request, "tools/server_form.html", {"form": form, "server": server})


@team_page(role=Role.OWNER)
def server_detail(request: TeamRequest, slug: str) -> HttpResponse:
    server = find(request, slug)
    page = Paginator(catalog(server), TOOLS_A_PAGE).get_page(request.GET.get("page"))
    forms = [RatingForm(request.POST or None, entry) for entry in page]
    if request.method == "POST" and all(form.is_valid() for form in forms):
        with transaction.atomic():
            for form in forms:
                if form.was_changed():
                    services.rate_tool(tool=form.entry.tool, **form.cleaned_data)
        messages.success(request, _("Ratings saved."))
        return redirect(request.get_full_path())
    context = {
        "server": server,
        "page": page,
        "forms": forms,
        "grant": all_of(server.slug),
        "may_change": services.may_change(server, request.user),
    }
    return render(request, "tools/server.html", context)


@team_page(role=Role.OWNER)
@require_POST
def refresh_server(request: TeamRequest, slug: str) -> HttpResponse:
    server = find(request, slug)
    services.save_check(draft=services.check_server(server=server))
    if not server.error:
        messages.success(request, _("It works, and its list of tools is up to date."))
    return redirect("mcp-server", slug)


@team_page(role=Role.OWNER)
@require_POST
def delete_server(request: TeamRequest, slug: str) -> HttpResponse:
    try:
        services.delete_server(server=find(request, slug), by=request.user)
    except PermissionDenied:
        return operators_only(request)
    messages.success(request, _("Server deleted."))
    return redirect("mcp-servers")

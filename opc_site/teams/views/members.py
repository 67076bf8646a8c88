"""Settings for the team itself: its name, its members and its invitations."""

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from opc_site.teams import invitations, services
from opc_site.teams.access import TeamRequest, role_too_low, team_page
from opc_site.teams.forms import InvitationForm, TeamForm
from opc_site.teams.models import Role

ROLES = [
    (Role.OWNER, gettext_lazy("Manages members, models and tools")),
    (Role.MEMBER, gettext_lazy("Starts runs and answers them")),
    (Role.VIEWER, gettext_lazy("Reads, and changes nothing")),
]


@team_page()
@never_cache
def team_settings(request: TeamRequest) -> HttpResponse:
    """Both forms post here, so that the address is right to reload after an error or a new link."""
    if request.method == "POST" and not request.member.is_owner:
        return role_too_low(request, Role.OWNER)
    team = request.team
    team_form = TeamForm(request.POST if "name" in request.POST else None, initial={"name": team.name})
    if team_form.is_valid():
        services.rename_team(team=team, **team_form.cleaned_data)
        messages.success(request, _("Team name saved."))
        return redirect("settings")
    link = ""
    invitation_form = InvitationForm(request.POST if "role" in request.POST else None)
    if invitation_form.is_valid():
        path = invitations.invite(by=request.member, **invitation_form.cleaned_data)
        link = settings.OPC_URL + path if settings.OPC_URL else request.build_absolute_uri(path)
        invitation_form = InvitationForm()
    context = {
        "team_form": team_form,
        "invitation_form": invitation_form,
        "link": link,
        "roles": ROLES,
        "members": team.members.select_related("user").order_by("id"),
        "invitations": invitations.open_invitations().filter(team=team).order_by("-id"),
    }
    return render(request, "teams/team.html", context)


@team_page(role=Role.OWNER)
@require_POST
def change_role(request: TeamRequest, member_id: str) -> HttpResponse:
    member = get_object_or_404(request.team.members, id=member_id)
    try:
        services.change_role(member=member, role=request.POST.get("role", ""))
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        messages.success(request, _("Changed the role of %(user)s.") % {"user": member.user})
    return redirect("settings")


@team_page()
@require_POST
def remove_member(request: TeamRequest, member_id: str) -> HttpResponse:
    member = get_object_or_404(request.team.members, id=member_id)
    leaving = member == request.member
    if not (leaving or request.member.is_owner):
        return role_too_low(request, Role.OWNER)
    try:
        services.remove_member(member=member)
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    else:
        if not leaving:
            messages.success(request, _("Removed %(user)s.") % {"user": member.user})
    return redirect("settings")


@team_page(role=Role.OWNER)
@require_POST
def revoke_invitation(request: TeamRequest, invitation_id: str) -> HttpResponse:
    invitations.revoke_invitation(invitation=get_object_or_404(request.team.invitations, id=invitation_id))
    messages.success(request, _("Invitation withdrawn."))
    return redirect("settings")

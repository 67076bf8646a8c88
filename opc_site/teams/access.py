"""The guard in front of every page of a team."""

from collections.abc import Callable
from contextlib import suppress
from copy import copy
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.csrf import rotate_token
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from opc_site.errors import Conflict, TooLarge
from opc_site.teams.models import Member, Role, Team, User

CHOSEN_TEAM = "team"

View = Callable[..., HttpResponseBase]


class TeamRequest(HttpRequest):
    user: User
    member: Member
    team: Team
    memberships: list[Member]


def team_page(role: Role = Role.VIEWER) -> Callable[[View], View]:
    """Lets in signed-in members with at least `role`, and shows a service's refusal as a page."""

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: TeamRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return to_sign_in(request)
            if not enter_team(request):
                return render(request, "teams/no_team.html", status=403)
            if not request.member.can(role):
                return role_too_low(request, role)
            try:
                return view(request, *args, **kwargs)
            except Http404:
                if found := _in_another_team(request, role, lambda other: view(other, *args, **kwargs)):
                    return found
                raise
            except ValidationError as error:
                return refusal(request, _("That did not work"), " ".join(error.messages), status=400)
            except Conflict as error:
                return refusal(request, _("That is no longer possible"), str(error), status=409)
            except TooLarge as error:
                return refusal(request, _("That is too large"), str(error), status=413)

        return guarded

    return guard


def enter_team(request: TeamRequest) -> bool:
    """Puts the team that the user last chose, or else their first, on the request."""
    request.memberships = list(request.user.memberships.select_related("team").order_by("id"))
    if not request.memberships:
        return False
    chosen = request.session.get(CHOSEN_TEAM)
    request.member = next((m for m in request.memberships if m.team_id == chosen), request.memberships[0])
    request.team = request.member.team
    return True


def choose_team(request: HttpRequest, team_id: str) -> None:
    request.session[CHOSEN_TEAM] = team_id
    # A form left open in another tab must not be saved into this team.
    rotate_token(request)


def _in_another_team(request: TeamRequest, role: Role, view: View) -> HttpResponseBase | None:
    """Follows a link to a page of one of the user's other teams."""
    if request.method != "GET" or is_htmx(request):
        return None
    for member in request.memberships:
        if member == request.member or not member.can(role):
            continue
        other = copy(request)
        other.member, other.team = member, member.team
        with suppress(Http404):
            # A download has no page around it, so it needs no switch.
            if (response := view(other)).streaming:
                return response
            choose_team(request, member.team_id)
            messages.info(request, _("Switched to the team %s.") % member.team.name)
            return redirect(request.get_full_path())
    return None


def origin_of(request: HttpRequest) -> str:
    """The address to put in links that leave OPC."""
    return settings.OPC_URL or f"{request.scheme}://{request.get_host()}"


def is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def to_sign_in(request: HttpRequest) -> HttpResponse:
    if is_htmx(request):
        # A redirect would put the sign-in page inside a fragment. Reloading leads there, and back.
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    return redirect_to_login(request.get_full_path() if request.method in ("GET", "HEAD") else "/")


def role_too_low(request: HttpRequest, role: Role) -> HttpResponse:
    if role == Role.OWNER:
        text = _("Only an owner of this team can do that.")
    else:
        text = _("Viewers can read but not change things. An owner of this team can make you a member.")
    return refusal(request, _("Your role does not allow this"), text, status=403)


def refusal(request: HttpRequest, title: str, text: str, *, status: int) -> HttpResponse:
    """A page that says why not; for htmx, a toast, which leaves the page and what was typed alone."""
    if is_htmx(request):
        response = render(request, "components/toast.html", {"text": text, "tone": "error"}, status=status)
        response["HX-Retarget"], response["HX-Reswap"] = "#toasts", "innerHTML"
        return response
    return render(request, "refusal.html", {"title": title, "text": text}, status=status)

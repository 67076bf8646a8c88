"""The ways in: the set-up link, an invitation, signing in, and switching team."""

from typing import Any

from django.contrib.auth import login
from django.contrib.auth.views import LoginView
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from opc_site.teams import invitations, services
from opc_site.teams.access import CHOSEN_TEAM, TeamRequest, choose_team, refusal, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.forms import NewAccountForm, SetupForm, SignInForm
from opc_site.teams.models import Member, User


class SignIn(LoginView):
    form_class = SignInForm
    template_name = "registration/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(**kwargs, needs_setup=not User.objects.exists())


@never_cache
def setup(request: HttpRequest, secret: str) -> HttpResponse:
    if not constant_time_compare(request.path, services.setup_link_path() or ""):
        text = _("It works once, to create the first account. If you have done that, sign in.")
        return refusal(request, _("This set-up link does not work"), text, status=404)
    form = SetupForm(request.POST or None)
    if form.is_valid():
        with errors_on(form):
            return arrive(request, services.set_up(**form.cleaned_data))
    return render(request, "registration/setup.html", {"form": form})


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    invitation = invitations.find_invitation(secret)
    if not invitation:
        text = _("It was used, was withdrawn or has expired. Ask an owner of the team for a new one.")
        return refusal(request, _("This invitation does not work"), text, status=404)
    user = request.user if isinstance(request.user, User) else None
    form = (Form if user else NewAccountForm)(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with errors_on(form):
            if user:
                return arrive(request, invitations.accept(invitation=invitation, user=user))
            return arrive(request, invitations.accept_as_new_user(invitation=invitation, **form.cleaned_data))
    return render(request, "registration/join.html", {"form": form, "invitation": invitation})


def arrive(request: HttpRequest, member: Member) -> HttpResponse:
    login(request, member.user, backend="django.contrib.auth.backends.ModelBackend")
    request.session[CHOSEN_TEAM] = member.team_id
    return redirect("/")


@team_page()
@require_POST
def switch_team(request: TeamRequest) -> HttpResponse:
    chosen = request.POST.get("team")
    if chosen not in [member.team_id for member in request.memberships]:
        raise Http404
    choose_team(request, chosen)
    return redirect("/")

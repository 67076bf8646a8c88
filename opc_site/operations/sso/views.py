"""Sending a person to the provider: to sign in, or to connect the account that they have."""

from typing import Any

from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.providers.base import AuthProcess
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from opc_site.operations.sso import services
from opc_site.operations.sso.configuration import PROVIDER, configured
from opc_site.teams.access import TeamRequest, team_page


@never_cache
@require_POST
def start(request: HttpRequest) -> HttpResponse:
    wanted = request.POST.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    invitation = request.POST.get("invitation", "")[:100]
    return _leave(request, AuthProcess.LOGIN, wanted[:2000] if is_ours else "/", invitation)


@team_page()
@never_cache
@require_POST
def connect(request: TeamRequest) -> HttpResponse:
    """It takes the password, since it adds a way in."""
    if not request.user.check_password(request.POST.get("password", "")):
        messages.error(request, _("That is not your password."))
        return redirect("account")
    return _leave(request, AuthProcess.CONNECT, "/", request.user.pk)


@team_page()
@require_POST
def disconnect(request: TeamRequest) -> HttpResponse:
    services.disconnect(user=request.user)
    messages.success(request, _("Disconnected. Sign in with your password from now on."))
    return redirect("account")


def _leave(request: HttpRequest, process: str, next_url: str, data: Any) -> HttpResponse:
    """Not a redirect: the Content-Security-Policy lets a form lead only to OPC itself."""
    provider = get_adapter().get_provider(request, PROVIDER)
    answer = provider.redirect(request, process, next_url=next_url, data=data)
    if not isinstance(answer, HttpResponseRedirect):
        return answer
    page = render(request, "sso/leaving.html", {"url": answer.url, "name": configured().name})
    page["Refresh"] = f"0; url={answer.url}"
    return page

"""Takes over from django-allauth once the provider has answered."""

import logging
from typing import Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.base import AuthError, AuthProcess
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from django.contrib import messages
from django.contrib.auth import login
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _

from opc_site.errors import Conflict
from opc_site.operations.sso import services
from opc_site.operations.sso.configuration import configured
from opc_site.teams.access import CHOSEN_TEAM, refusal
from opc_site.teams.invitations import find_invitation
from opc_site.teams.models import User
from opc_site.text import storable

log = logging.getLogger(__name__)

SUBJECT_CHARACTERS = 255


class Adapter(DefaultSocialAccountAdapter):
    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        """That user is never saved."""
        return sociallogin.user

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> NoReturn:
        claims, state = _claims(sociallogin.account.extra_data), sociallogin.state
        try:
            finish = _connect if state["process"] == AuthProcess.CONNECT else _sign_in
            response = finish(request, claims, state)
        except Conflict as error:
            response = refusal(request, _("You were not let in"), str(error), status=403)
        except ValidationError as error:
            response = refusal(request, _("You were not let in"), " ".join(error.messages), status=403)
        raise ImmediateHttpResponse(response)

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: Any = None,
        exception: Any = None,
        extra_context: Any = (),
    ) -> NoReturn:
        if error == AuthError.CANCELLED:
            text = _("Signing in was cancelled or refused at %s.")
        elif exception or ("error" in request.GET and "state" in extra_context):
            log.warning("Single sign-on failed: %.500s", exception or request.GET["error"])
            text = _("%s did not answer as it should. Try again. The server's log has the details.")
        else:
            text = _("This attempt to sign in with %s has expired, or began in another browser. Try again.")
        page = refusal(request, _("Signing in did not work"), text % configured().name, status=400)
        raise ImmediateHttpResponse(page)


def _claims(answers: dict[str, Any]) -> services.Claims:
    """django-allauth has checked the ID token's issuer, audience and expiry."""
    token, profile = answers.get("id_token", {}), answers.get("userinfo", {})
    subject = token.get("sub")
    if not (isinstance(subject, str) and subject and subject == profile.get("sub")):
        raise OAuth2Error("There is no ID token, or it and the user's details name different people.")
    if storable(subject)[:SUBJECT_CHARACTERS] != subject:
        raise OAuth2Error("The ID token's subject is malformed.")
    # An address is verified only by the answer that gave it.
    source = profile if profile.get("email") else token
    email = str(source.get("email") or "")
    name = profile.get("preferred_username") or token.get("preferred_username") or email.partition("@")[0]
    is_verified = source.get("email_verified") in (True, "true") and "@" in email
    return services.Claims(token["iss"], subject, str(name), email if is_verified else "")


def _sign_in(request: HttpRequest, claims: services.Claims, state: dict[str, Any]) -> HttpResponse:
    invitation = find_invitation(state["data"]) if state["data"] else None
    if state["data"] and not invitation:
        raise Conflict(_("This invitation is no longer open. Ask for a new one."))
    user = services.admit(claims=claims, invitation=invitation)
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    if invitation:
        request.session[CHOSEN_TEAM] = invitation.team_id
    return redirect(state["next"])


def _connect(request: HttpRequest, claims: services.Claims, state: dict[str, Any]) -> HttpResponse:
    if not (isinstance(request.user, User) and request.user.pk == state["data"]):
        raise Conflict(_("You were signed out meanwhile. Sign in, and try again."))
    services.connect(user=request.user, claims=claims)
    messages.success(request, _("You can now sign in with %s.") % configured().name)
    return redirect("account")

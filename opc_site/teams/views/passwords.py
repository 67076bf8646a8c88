from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from opc_site.teams import passwords
from opc_site.teams.access import refusal
from opc_site.teams.form_errors import errors_on
from opc_site.teams.forms import ForgottenForm, ResetForm


def forgotten(request: HttpRequest) -> HttpResponse:
    form = ForgottenForm(request.POST or None) if settings.OPC_SENDS_EMAIL else None
    if form and form.is_valid():
        passwords.email_reset_links(**form.cleaned_data)
        return redirect(f"{request.path}?sent=1")
    return render(request, "registration/forgotten.html", {"form": form})


@never_cache
def reset(request: HttpRequest, secret: str, user_id: int) -> HttpResponse:
    if not (user := passwords.user_for_link(user_id, secret)):
        text = _("It was used or has expired, or you have signed in since it was made. Ask for a new one.")
        return refusal(request, _("This link does not work"), text, status=404)
    form = ResetForm(user, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            passwords.reset_password(user=user, secret=secret, password=form.cleaned_data["password"])
            return redirect(f"{reverse('sign-in')}?reset=1")
    return render(request, "registration/reset.html", {"form": form, "name": user.username})

"""What the pages and the admin share for all four kinds of integration."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django_stubs_ext import StrOrPromise

from opc_site.teams.access import TeamRequest
from opc_site.teams.form_errors import errors_on
from opc_site.teams.secrets import decrypt, encrypt

SHOWN_ONCE = "shown_once"


class IntegrationForm(forms.ModelForm[Any]):
    """Its row is checked and saved by the services. In the admin it also has a field for the team."""

    request: HttpRequest
    title_to_add: StrOrPromise
    # The names of its row's page, and of the page that lists it.
    page: str
    list_page: str

    def prepare(self, **changes: Any) -> None:
        raise NotImplementedError

    def store(self) -> str:
        """Gives the secret of a new row, if it has one."""
        raise NotImplementedError

    def _post_clean(self) -> None:
        if not self.errors:
            changes = dict(self.cleaned_data)
            if team := changes.pop("team", None):
                self.instance.team = team
            with errors_on(self):
                self.prepare(**changes)


def edit_page(request: TeamRequest, form_class: type[IntegrationForm], row_id: str = "") -> HttpResponse:
    model: Any = form_class._meta.model
    row = find(request, model, row_id) if row_id else model(team=request.team)
    title = _("Edit %s") % row if row_id else form_class.title_to_add
    form = form_class(request.POST or None, instance=row)
    form.request = request
    if form.is_valid():
        if secret := form.store():
            return show_once(request, form.page, row.id, secret)
        messages.success(request, _("Saved."))
        return redirect(form.page, row.id)
    return render(request, "integrations/form.html", {"form": form, "title": title, "row_id": row_id})


def find(request: TeamRequest, model: Any, row_id: str) -> Any:
    return get_object_or_404(model, team=request.team, id=row_id)


def show_once(request: HttpRequest, page: str, row_id: str, secret: str) -> HttpResponse:
    """The secret crosses a redirect, so that reloading its page does not make another."""
    request.session[SHOWN_ONCE] = [row_id, encrypt(secret)]
    return redirect(page, row_id)


def secret_to_show(request: HttpRequest, row_id: str) -> str:
    if request.session.get(SHOWN_ONCE, [""])[0] != row_id:
        return ""
    return decrypt(request.session.pop(SHOWN_ONCE)[1])

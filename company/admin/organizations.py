import json
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _

from company.admin.removal import Removable
from company.editor.forms import ChangesForm
from company.editor.reorganizing import change_organization, read_plan
from company.exchange.admin import exchange
from company.exchange.exporting import export_yaml
from company.exchange.views import yaml_download
from company.grants.admin import give_tools
from company.models import Organization
from company.organizations import OrganizationPlan, delete_organization, save_organization
from opc_site.engine.admin.base import ServiceForm


class IndentedJson(json.JSONEncoder):
    def __init__(self, **options: Any) -> None:
        options["indent"] = 2
        super().__init__(**options)


class OrganizationForm(ChangesForm, ServiceForm):
    max_reworks = forms.IntegerField(
        label=_("Rework limit"), initial=OrganizationPlan.model_fields["max_reworks"].default
    )
    ask_when_unverified = forms.BooleanField(
        label=_("Ask a person instead of closing work as unverified"), required=False
    )
    roles = forms.JSONField(
        label=_("Roles"),
        encoder=IndentedJson,
        widget=forms.Textarea({"rows": 24, "cols": 100}),
        help_text=_('As the API takes them: [{"slug": "lead", "agent": "opc-project-lead"}, …]'),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if "team" not in self.fields:
            self.initial.update(read_plan(self.instance))
            self.remember_shown()

    def write(self) -> Organization:
        if "team" in self.fields:
            return save_organization(team=self.cleaned_data["team"], plan=self.cleaned_data)
        return change_organization(organization=self.instance, changes=self.changes())


@admin.register(Organization)
class OrganizationAdmin(Removable):
    form = OrganizationForm
    fields = ["team", *OrganizationPlan.model_fields]
    autocomplete_fields = ["team"]
    list_display = ["name", "slug", "team", "created_at"]
    list_select_related = ["team"]
    search_fields = ["name", "slug", "team__slug__exact"]
    actions = [*Removable.actions, "export", give_tools]  # type: ignore[list-item]
    removal = _("Deleting an organization frees its slug. Its agents stay, and its sessions can go on.")
    removed = _("Deleted")

    def get_urls(self) -> list[URLPattern]:
        return [path("exchange/", self.admin_site.admin_view(exchange), name="exchange"), *super().get_urls()]

    @admin.action(description=_("Export selected organizations, with their agents"), permissions=["view"])
    def export(self, request: HttpRequest, rows: QuerySet[Organization]) -> HttpResponseBase | None:
        if len(teams := {row.team for row in rows}) != 1:
            self.message_user(request, _("Choose organizations of one team."), messages.ERROR)
            return None
        team = teams.pop()
        return yaml_download(export_yaml(team=team, organizations=[row.slug for row in rows]), name=team.slug)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Organization]:
        return super().get_queryset(request).filter(deleted=False)

    def get_readonly_fields(self, request: HttpRequest, obj: Organization | None = None) -> list[str]:
        return ["team", "slug"] if obj else []

    def delete_model(self, request: HttpRequest, obj: Organization) -> None:
        delete_organization(organization=obj)

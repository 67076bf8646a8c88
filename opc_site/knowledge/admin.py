from typing import Any, cast

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from opc_site.agents import skills
from opc_site.agents.models import Agent, Skill
from opc_site.engine.admin.base import Deletable, ServiceAdmin, ServiceForm
from opc_site.knowledge import services
from opc_site.knowledge.models import Document
from opc_site.teams.models import User


class Writable(Deletable, ServiceAdmin):
    list_filter = ["team"]
    list_select_related = ["team"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return admin.ModelAdmin.has_add_permission(self, request)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """The form has written them."""


class DocumentForm(ServiceForm):
    def write(self) -> Document:
        by = cast(User, self.request.user)
        if "team" in self.fields:
            return services.create_note(by=by, **self.cleaned_data)
        return services.update_document(document=self.instance, by=by, **self.cleaned_data)


@admin.register(Document)
class DocumentAdmin(Writable):
    form = DocumentForm
    list_display = ["title", "team", "file_name", "size", "updated_at"]
    search_fields = ["title", "file_name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Document]:
        return super().get_queryset(request).defer("text")

    def get_fields(self, request: HttpRequest, obj: Document | None = None) -> Any:
        return ["team", "title", "file_name" if obj and obj.file_name else "text"]

    def get_readonly_fields(self, request: HttpRequest, obj: Document | None = None) -> list[str]:
        return ["team", "file_name"] if obj else []

    def delete_model(self, request: HttpRequest, obj: Document) -> None:
        services.delete_document(document=obj)


class SkillForm(ServiceForm):
    def write(self) -> Skill:
        if "team" in self.fields:
            return skills.save_skill(replace=False, **self.cleaned_data)
        return skills.save_skill(team=self.instance.team, name=self.instance.name, **self.cleaned_data)


@admin.register(Skill)
class SkillAdmin(Writable):
    form = SkillForm
    list_display = ["name", "team", "updated_at"]
    search_fields = ["name", "description"]

    def get_fields(self, request: HttpRequest, obj: Skill | None = None) -> Any:
        """Agents can be chosen once the team is known."""
        return ["team", "name", "description", "instructions", *(["agents"] if obj else [])]

    def get_readonly_fields(self, request: HttpRequest, obj: Skill | None = None) -> list[str]:
        return ["team", "name"] if obj else []

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, change, **kwargs)
        if obj:
            form.base_fields["agents"].queryset = Agent.objects.filter(team=obj.team, deleted=False)
        return form

    def delete_model(self, request: HttpRequest, obj: Skill) -> None:
        skills.delete_skill(skill=obj)

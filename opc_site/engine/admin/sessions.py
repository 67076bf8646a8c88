from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from opc_site.engine.admin.base import Deletable, ReadOnlyAdmin, ServiceAdmin, ServiceForm, one_of
from opc_site.engine.admin.columns import excerpt, related_lists
from opc_site.engine.approvals import revoke_allowance
from opc_site.engine.exports import export_session
from opc_site.engine.models import Allowance, FileVersion, SavedSettings, Session
from opc_site.engine.modes import MODES
from opc_site.engine.records.downloads import file_attachment
from opc_site.engine.saved import delete_saved, save_settings
from opc_site.engine.sessions import SHARED_SETTINGS, archive_session, delete_session, update_session

BY_MODE = one_of("mode", _("mode"), MODES.keys)


class SessionForm(ServiceForm):
    def write(self) -> Session:
        changes = {name: self.cleaned_data[name] for name in self.changed_data}
        return update_session(session=self.instance, settings=changes)


@admin.register(Session)
class SessionAdmin(Deletable, ServiceAdmin):
    form = SessionForm
    readonly_fields = [
        *("team", "mode", "own_settings", "created_by", "created_at", "active_at", "archived_at"),
        related_lists,
    ]
    fields = [*SHARED_SETTINGS, *readonly_fields]
    list_display = ["__str__", "team", "mode", "write_policy", "created_by", "active_at"]
    list_select_related = ["team", "created_by"]
    list_filter = [BY_MODE, "write_policy", "active_at", ("archived_at", admin.EmptyFieldListFilter)]
    search_fields = ["id__exact", "title", "team__slug__exact", "created_by__username__exact"]
    actions = ["archive", "restore", "export_markdown", "export_json"]

    def controls_for(self, row: Session) -> list[str]:
        return ["restore" if row.archived_at else "archive", "export_markdown", "export_json"]

    @admin.action(description=_("Archive"))
    def archive(self, request: HttpRequest, sessions: QuerySet[Session]) -> Any:
        return self.apply(
            request, sessions, lambda row: archive_session(session=row), done=gettext("Archived")
        )

    @admin.action(description=_("Restore from the archive"))
    def restore(self, request: HttpRequest, sessions: QuerySet[Session]) -> Any:
        return self.apply(
            request,
            sessions,
            lambda row: archive_session(session=row, archived=False),
            done=gettext("Restored"),
        )

    @admin.action(description=_("Export as Markdown"))
    def export_markdown(self, request: HttpRequest, sessions: QuerySet[Session]) -> Any:
        return self._export(request, sessions, "md")

    @admin.action(description=_("Export as JSON"))
    def export_json(self, request: HttpRequest, sessions: QuerySet[Session]) -> Any:
        return self._export(request, sessions, "json")

    def _export(self, request: HttpRequest, sessions: QuerySet[Session], kind: str) -> Any:
        if len(chosen := sessions[:2]) != 1:
            return self.message_user(request, gettext("Choose one session to export."), messages.ERROR)
        file, name = export_session(chosen[0], kind)
        return file_attachment(file, name=name)

    @admin.display(description=_("Settings of its mode"))
    def own_settings(self, session: Session) -> str:
        settings = MODES[session.mode].describe_sessions([session])[session.id]
        return format_html_join("", "{}: {}<br>", settings.items())

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, Any, Any, Any]:
        """Django would load and list every event."""
        text = gettext("%s, with its runs, their history and its workspace")
        return [text % session for session in objs], {self.opts.verbose_name_plural: len(objs)}, set(), []

    def delete_model(self, request: HttpRequest, obj: Session) -> None:
        delete_session(session=obj)


class SavedSettingsForm(ServiceForm):
    mode = forms.ChoiceField(choices=lambda: [(name, mode.label) for name, mode in MODES.items()])

    def clean_settings(self) -> dict[str, Any]:
        if not isinstance(self.cleaned_data["settings"], dict):
            raise forms.ValidationError(_("Give a JSON object, as the API takes for a new session."))
        return self.cleaned_data["settings"]

    def write(self) -> SavedSettings:
        if "team" in self.fields:
            return save_settings(**self.cleaned_data)
        return save_settings(team=self.instance.team, replacing=self.instance, **self.cleaned_data)


@admin.register(SavedSettings)
class SavedSettingsAdmin(Deletable, ServiceAdmin):
    form = SavedSettingsForm
    fields = ["team", "slug", "name", "description", "mode", "settings", "is_default"]
    autocomplete_fields = ["team"]
    list_display = ["name", "slug", "team", "mode", "is_default"]
    list_select_related = ["team"]
    list_filter = [BY_MODE, "is_default"]
    search_fields = ["name", "slug", "team__slug__exact"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return admin.ModelAdmin.has_add_permission(self, request)

    def get_readonly_fields(self, request: HttpRequest, obj: SavedSettings | None = None) -> list[str]:
        return ["team"] if obj else []

    def delete_model(self, request: HttpRequest, obj: SavedSettings) -> None:
        delete_saved(saved=obj)


@admin.register(Allowance)
class AllowanceAdmin(Deletable):
    list_display = ["tool", "session", "granted_by", "created_at"]
    list_select_related = ["session", "granted_by"]
    search_fields = ["tool", "session__id__exact", "session__title"]

    def delete_model(self, request: HttpRequest, obj: Allowance) -> None:
        revoke_allowance(allowance=obj)


@admin.register(FileVersion)
class FileVersionAdmin(ReadOnlyAdmin):
    list_display = [excerpt("path"), "session", "size", "uploaded_by", "created_at"]
    list_select_related = ["session", "uploaded_by"]
    search_fields = ["path", "session__id__exact"]

"""Deleting through a service, which may keep the row or refuse."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.utils import unquote
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from opc_site.engine.admin.base import Deletable, ServiceAdmin


class Removable(Deletable, ServiceAdmin):
    """Its `delete_model` calls a service. The admin's own pages would say that the row is gone."""

    actions = ["delete_selected"]
    # What deleting does, as asked beforehand and as said afterwards.
    removal: StrOrPromise
    removed: StrOrPromise

    def has_add_permission(self, request: HttpRequest) -> bool:
        return admin.ModelAdmin.has_add_permission(self, request)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        if not (row := self.get_object(request, unquote(object_id))):
            raise Http404
        if not self.has_delete_permission(request, row):
            raise PermissionDenied
        asking = self.delete_selected(request, self.get_queryset(request).filter(pk=row.pk))
        return asking or redirect(f"admin:company_{self.opts.model_name}_changelist")

    @admin.action(description=_("Delete selected %(verbose_name_plural)s"), permissions=["delete"])
    def delete_selected(self, request: HttpRequest, rows: QuerySet[Any]) -> HttpResponse | None:
        if request.POST.get("post"):
            return self.apply(
                request, rows, lambda row: self.delete_model(request, row), done=str(self.removed)
            )
        context = {"title": _("Are you sure?"), "opts": self.opts, "rows": rows, "removal": self.removal}
        return TemplateResponse(
            request, "admin/company/removal.html", self.admin_site.each_context(request) | context
        )

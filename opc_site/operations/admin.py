from typing import Any

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest

from opc_site.operations.models import Identity
from opc_site.operations.sso.configuration import UNUSED_APPS


@admin.register(Identity)
class IdentityAdmin(admin.ModelAdmin[Identity]):
    """Only a person who has just signed in at the provider can make one."""

    list_display = ["user", "issuer", "subject", "created_at"]
    search_fields = ["user__username", "subject"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


for model in apps.get_models():
    if model._meta.app_label in UNUSED_APPS and admin.site.is_registered(model):
        admin.site.unregister(model)

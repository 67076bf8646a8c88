"""Gathers the routes of every OPC app: `urlpatterns` for pages, `api_patterns` for the API."""

from importlib import import_module
from typing import Any

from django.apps import apps
from django.contrib import admin
from django.urls import include, path
from django.utils.module_loading import module_has_submodule

from opc_site.apps import OpcApp

modules = [
    import_module(f"{app.name}.urls")
    for app in apps.get_app_configs()
    if isinstance(app, OpcApp) and module_has_submodule(app.module, "urls")
]


def gather(name: str) -> list[Any]:
    return [route for module in modules for route in getattr(module, name, [])]


urlpatterns = [
    path("admin/", admin.site.urls),
    path("api/v1/", include((gather("api_patterns"), "api"))),
    *gather("urlpatterns"),
]

from django.urls import include, path

from opc_site.engine.api.urls import api_patterns as api_patterns

urlpatterns = [
    path("", include("opc_site.engine.pages.urls")),
    path("", include("opc_site.engine.records.urls")),
]

from django.urls import include, path

from opc_site.engine.api.urls import api_patterns as api_patterns
from opc_site.engine.usage.views import usage, usage_csv

urlpatterns = [
    path("", include("opc_site.engine.pages.urls")),
    path("", include("opc_site.engine.records.urls")),
    path("usage/", usage, name="usage"),
    path("usage/<slug:table>.csv", usage_csv, name="usage-csv"),
    path("", include("opc_site.engine.rewind.urls")),
]

from django.urls import include, path

urlpatterns = [
    path("", include("opc_site.engine.records.urls")),
]

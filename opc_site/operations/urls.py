from django.conf import settings
from django.urls import include, path

from opc_site.operations import views

urlpatterns = [
    path("metrics", views.metrics, name="metrics"),
    *([path("sso/", include("opc_site.operations.sso.urls"))] if settings.OPC_OIDC else []),
]

from allauth.socialaccount.providers.openid_connect.views import callback
from django.urls import path, re_path

from opc_site.operations.sso import views
from opc_site.operations.sso.configuration import PROVIDER

urlpatterns = [
    path("start/", views.start, name="sso-start"),
    path("connect/", views.connect, name="sso-connect"),
    path("disconnect/", views.disconnect, name="sso-disconnect"),
    re_path(f"^(?P<provider_id>{PROVIDER})/callback/$", callback, name="openid_connect_callback"),
]

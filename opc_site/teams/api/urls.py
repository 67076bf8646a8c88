from django.urls import path, re_path
from drf_spectacular.views import SpectacularAPIView
from rest_framework.authentication import SessionAuthentication
from rest_framework.routers import SimpleRouter

from opc_site.teams.api import views
from opc_site.teams.api.authentication import BearerAuthentication
from opc_site.teams.api.base import UnknownRoute
from opc_site.teams.api.codec import JsonRenderer

router = SimpleRouter()
router.register("members", views.MemberViewSet, basename="member")
router.register("tokens", views.TokenViewSet, basename="token")

schema = SpectacularAPIView.as_view(
    authentication_classes=[BearerAuthentication, SessionAuthentication], renderer_classes=[JsonRenderer]
)

api_patterns = [
    path("schema/", schema, name="schema"),
    path("team/", views.TeamDetail.as_view(), name="team"),
    *router.urls,
]

# Goes among the pages, which are tried after every app's API routes.
unknown_api_route = re_path(r"^api/", UnknownRoute.as_view())

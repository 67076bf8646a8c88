from django.urls import path
from rest_framework.routers import SimpleRouter

from opc_site.agents import api, views

urlpatterns = [
    path("agents/", views.talent_pool, name="agents"),
    # Two segments, so that an agent can have the slug "new".
    path("agents/-/new/", views.new_agent, name="new-agent"),
    path("agents/<slug:slug>/", views.agent_detail, name="agent"),
    path("agents/<slug:slug>/edit/", views.edit_agent, name="edit-agent"),
    path("agents/<slug:slug>/delete/", views.delete_agent, name="delete-agent"),
]

router = SimpleRouter()
router.register("agents", api.AgentViewSet, basename="agent")
api_patterns = router.urls

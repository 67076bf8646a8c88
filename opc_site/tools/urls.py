from django.urls import path
from rest_framework.routers import SimpleRouter

from opc_site.tools.mcp import api as mcp_api
from opc_site.tools.mcp import views as mcp
from opc_site.tools.web import api as web_api
from opc_site.tools.web import views as web

urlpatterns = [
    path("settings/mcp-servers/", mcp.servers, name="mcp-servers"),
    # No server's name starts with an underscore.
    path("settings/mcp-servers/_new/", mcp.edit_server, name="new-mcp-server"),
    path("settings/mcp-servers/<slug:slug>/", mcp.server_detail, name="mcp-server"),
    path("settings/mcp-servers/<slug:slug>/edit/", mcp.edit_server, name="edit-mcp-server"),
    path("settings/mcp-servers/<slug:slug>/refresh/", mcp.refresh_server, name="refresh-mcp-server"),
    path("settings/mcp-servers/<slug:slug>/delete/", mcp.delete_server, name="delete-mcp-server"),
    path("settings/web-search/", web.web_search, name="web-search"),
    path("settings/web-search/test/", web.try_web_search, name="try-web-search"),
    path("settings/web-search/remove/", web.remove_web_search, name="remove-web-search"),
]

router = SimpleRouter()
router.register("mcp-servers", mcp_api.McpServerViewSet, basename="mcp-server")
router.register(r"mcp-servers/(?P<slug>[^/.]+)/tools", mcp_api.McpToolViewSet, basename="mcp-tool")

api_patterns = [
    *router.urls,
    path("web-search/", web_api.WebSearchDetail.as_view(), name="web-search"),
    path("web-search/test/", web_api.WebSearchTrial.as_view({"post": "run"}), name="try-web-search"),
]

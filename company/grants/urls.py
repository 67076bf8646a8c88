from django.urls import path

from company.grants import api, views

urlpatterns = [
    path("agents/-/tools/", views.give_tools, name="give-tools"),
    path("organizations/<slug:slug>/tools/", views.give_tools, name="organization-tools"),
]

api_patterns = [path("tool-grants/", api.ToolGrants.as_view({"post": "create"}), name="tool-grants")]

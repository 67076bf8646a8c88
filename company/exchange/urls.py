from django.urls import path

from company.exchange import api, views

urlpatterns = [
    path("agents/-/import/", views.upload, name="import"),
    path("agents/-/import/confirm/", views.confirm, name="import-confirm"),
    path("agents/-/export/all/", views.export_team, name="export"),
    path("agents/<slug:slug>/export/", views.export_agent, name="export-agent"),
    path("organizations/<slug:slug>/export/", views.export_organization, name="export-organization"),
]

api_patterns = [
    path("import/", api.Import.as_view({"post": "create"}), name="import"),
    path("export/", api.Export.as_view(), name="export"),
]

from django.urls import path

from opc_site.search import api, views

urlpatterns = [
    path("search/", views.search_page, name="search"),
    path("search/palette/", views.palette, name="palette"),
]

api_patterns = [path("search/", api.Search.as_view(), name="search")]

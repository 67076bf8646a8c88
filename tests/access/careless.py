"""OPC's routes, and one more for each mistake that the walk must notice."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path

from opc_site import urls
from opc_site.engine.models import Run
from opc_site.teams.access import team_page


@team_page()
def any_teams_run(request, run_id):
    return HttpResponse(get_object_or_404(Run, id=run_id).status)


careless = [
    path("open/", lambda request: HttpResponse()),
    path("gadgets/<slug:gadget_id>/", team_page()(lambda request, gadget_id: HttpResponse())),
    path("form/", team_page()(lambda request: HttpResponse(request.POST.get("text", "")))),
    path("goals/", team_page()(lambda request: HttpResponse(Run.objects.first().goal))),
    path("any/<slug:run_id>/", any_teams_run),
]
urlpatterns = [*urls.urlpatterns, *careless]

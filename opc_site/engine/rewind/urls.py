from django.urls import path

from opc_site.engine.rewind import pages

urlpatterns = [
    path("turns/<slug:turn_id>/fork/", pages.fork_form, name="turn-fork"),
    path("sessions/<slug:session_id>/compare/", pages.comparison, name="session-forks"),
]

from django.urls import path, re_path
from django.views.defaults import page_not_found as pending

# Unlike <path:...>, this takes line breaks, which a command can put in a file's name.
FILE = r"(?P<path>[\s\S]+)\Z"

urlpatterns = [
    path("sessions/<slug:session_id>/files/", pending, name="session-files"),
    re_path(rf"^sessions/(?P<session_id>\w+)/files/{FILE}", pending, name="session-file"),
    re_path(rf"^sessions/(?P<session_id>\w+)/download/{FILE}", pending, name="download-file"),
    path("sessions/<slug:session_id>/files.zip", pending, name="download-workspace"),
    path("sessions/<slug:session_id>/settings/", pending, name="session-settings"),
    path("runs/<slug:run_id>/timeline/", pending, name="run-timeline"),
    path("turns/<slug:turn_id>/", pending, name="turn"),
    path("settings/budget/", pending, name="team-budget"),
]

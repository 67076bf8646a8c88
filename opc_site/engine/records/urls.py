from django.urls import path, re_path

from opc_site.engine.records import downloads, files, session_settings, team_budget, timeline, turns

# Unlike <path:...>, this takes line breaks, which a command can put in a file's name.
FILE = r"(?P<path>[\s\S]+)\Z"
SESSION = "sessions/<slug:session_id>"

urlpatterns = [
    path(f"{SESSION}/files/", files.file_list, name="session-files"),
    re_path(rf"^sessions/(?P<session_id>\w+)/files/{FILE}", files.file_detail, name="session-file"),
    re_path(rf"^sessions/(?P<session_id>\w+)/download/{FILE}", downloads.download_file, name="download-file"),
    path(f"{SESSION}/files.zip", downloads.download_workspace, name="download-workspace"),
    path(f"{SESSION}/settings/", session_settings.session_settings, name="session-settings"),
    path(
        f"{SESSION}/allowances/<slug:allowance_id>/revoke/",
        session_settings.revoke_allowance,
        name="revoke-allowance",
    ),
    path(f"{SESSION}/archive/", session_settings.archive_session, {"archived": True}, "archive-session"),
    path(f"{SESSION}/restore/", session_settings.archive_session, {"archived": False}, "restore-session"),
    path(f"{SESSION}/export.<slug:kind>", downloads.download_session, name="export-session"),
    path(f"{SESSION}/delete/", session_settings.delete_session, name="delete-session"),
    path("runs/<slug:run_id>/timeline/", timeline.timeline, name="run-timeline"),
    path("turns/<slug:turn_id>/", turns.turn_detail, name="turn"),
    path("turns/<slug:turn_id>/messages/<int:message_id>/", turns.whole_message, name="turn-message"),
    path("turns/<slug:turn_id>/actions/<slug:action_id>/", turns.whole_action, name="turn-action"),
    path("settings/budget/", team_budget.team_budget, name="team-budget"),
]

from django.urls import include, path
from rest_framework.routers import SimpleRouter

from opc_site.engine.api import budgets, checkpoints, files, history, runs, saved, sessions, usage
from opc_site.engine.modes import MODES
from opc_site.engine.rewind import api as rewind

router = SimpleRouter(use_regex_path=False)
router.register("runs", runs.RunViewSet, basename="run")
router.register("sessions", sessions.SessionViewSet, basename="session")
router.register("checkpoints", checkpoints.CheckpointViewSet, basename="checkpoint")
router.register("turns", history.TurnViewSet, basename="turn")
router.register("forks", rewind.ForkViewSet, basename="fork")
for mode in MODES.values():
    if mode.saved_route:
        viewset = type("SavedSettingsViewSet", (saved.SavedSettingsViewSet,), {"mode": mode.name})
        router.register(mode.saved_route, viewset, basename=mode.saved_route)

in_session = SimpleRouter(use_regex_path=False)
in_session.register("participants", sessions.ParticipantViewSet, basename="participant")
in_session.register("allowances", sessions.AllowanceViewSet, basename="allowance")
in_session.register("files", files.FileViewSet, basename="file")
in_session.register("versions", files.VersionViewSet, basename="version")

session_patterns = [
    path("messages/", sessions.Messages.as_view(), name="messages"),
    *in_session.urls,
    path("files/<path:path>", files.FileContent.as_view(), name="file-content"),
    path("zip/", files.WorkspaceZip.as_view(), name="workspace-zip"),
]

run_patterns = [
    path("events/", history.Events.as_view(), name="run-events"),
    path("actions/", history.Actions.as_view(), name="run-actions"),
    path("turns/", history.Turns.as_view(), name="run-turns"),
    path("calls/", history.Calls.as_view(), name="run-calls"),
    path("checkpoints/", checkpoints.RunCheckpoints.as_view(), name="run-checkpoints"),
]

api_patterns = [
    *router.urls,
    path("sessions/<str:session_id>/", include(session_patterns)),
    path("runs/<str:run_id>/", include(run_patterns)),
    path("turns/<str:id>/messages/", history.TurnMessages.as_view(), name="turn-messages"),
    path("turns/<str:id>/fork/", rewind.ForkFromTurn.as_view(), name="turn-fork"),
    path("team/budget/", budgets.MonthlyBudget.as_view(), name="team-budget"),
    path("usage/", usage.TeamUsage.as_view(), name="usage"),
    path("usage/csv/", usage.TeamUsageCsv.as_view(), name="usage-csv"),
]

from django.urls import path

from opc_site.engine.pages import home, sending, session

urlpatterns = [
    path("", home.home, name="home"),
    path("inbox/", session.inbox, name="inbox"),
    path("sessions/", session.all_sessions, name="sessions"),
    path("sessions/<slug:session_id>/", session.conversation, name="session"),
    path("sessions/<slug:session_id>/messages/", sending.message, name="session-message"),
    path("checkpoints/<slug:checkpoint_id>/reply/", sending.reply, name="checkpoint-reply"),
    *(
        path(f"runs/<slug:run_id>/{verb}/", sending.control, {"verb": verb}, name=f"run-{verb}")
        for verb in sending.CONTROLS
    ),
]

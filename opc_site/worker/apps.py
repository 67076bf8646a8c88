from django.db.models.signals import post_delete

from opc_site.apps import OpcApp


class WorkerConfig(OpcApp):
    default = True
    name = "opc_site.worker"

    def ready(self) -> None:
        from opc_site.engine.rewind.rules import leave
        from opc_site.engine.workforce import register_workforce
        from opc_site.worker.external.homes import session_deleted
        from opc_site.worker.models import ProgramSession
        from opc_site.worker.presence import serves_session

        register_workforce(serves_session)
        # In a fork a program starts a session of its own, and is given the thread again.
        leave(ProgramSession)
        post_delete.connect(session_deleted, sender="engine.Session")

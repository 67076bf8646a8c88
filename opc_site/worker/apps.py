from django.db.models.signals import post_delete

from opc_site.apps import OpcApp


class WorkerConfig(OpcApp):
    default = True
    name = "opc_site.worker"

    def ready(self) -> None:
        from opc_site.worker.external.homes import session_deleted

        post_delete.connect(session_deleted, sender="engine.Session")

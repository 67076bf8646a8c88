from opc_site.apps import OpcApp


class WorkerConfig(OpcApp):
    default = True
    name = "opc_site.worker"

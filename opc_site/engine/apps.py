from opc_site.apps import OpcApp


class EngineConfig(OpcApp):
    default = True
    name = "opc_site.engine"

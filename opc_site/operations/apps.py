from opc_site.apps import OpcApp


class OperationsConfig(OpcApp):
    default = True
    name = "opc_site.operations"

from opc_site.apps import OpcApp


class ToolsConfig(OpcApp):
    default = True
    name = "opc_site.tools"

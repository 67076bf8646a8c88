from opc_site.apps import OpcApp


class RoundtableConfig(OpcApp):
    default = True
    name = "roundtable"

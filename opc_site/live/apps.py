from opc_site.apps import OpcApp


class LiveConfig(OpcApp):
    default = True
    name = "opc_site.live"

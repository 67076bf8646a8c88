from opc_site.apps import OpcApp


class TeamsConfig(OpcApp):
    default = True
    name = "opc_site.teams"

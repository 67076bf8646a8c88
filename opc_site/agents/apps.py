from opc_site.apps import OpcApp


class AgentsConfig(OpcApp):
    default = True
    name = "opc_site.agents"

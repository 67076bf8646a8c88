from importlib import import_module

from opc_site.apps import OpcApp


class TeamsConfig(OpcApp):
    default = True
    name = "opc_site.teams"

    def ready(self) -> None:
        import_module("opc_site.teams.revocation")

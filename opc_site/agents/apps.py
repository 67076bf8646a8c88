from opc_site.apps import OpcApp


class AgentsConfig(OpcApp):
    default = True
    name = "opc_site.agents"

    def ready(self) -> None:
        from opc_site.agents.presets import on_team_created
        from opc_site.teams.signals import team_created

        team_created.connect(on_team_created)

from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class AgentsConfig(OpcApp):
    default = True
    name = "opc_site.agents"

    def ready(self) -> None:
        from opc_site.agents.presets import on_team_created
        from opc_site.agents.searching import add_to_search
        from opc_site.teams.signals import team_created
        from opc_site.ui.navigation import add_nav_item

        add_to_search()
        team_created.connect(on_team_created)
        add_nav_item(label=_("Agents"), url_name="agents", icon="bot", order=40)

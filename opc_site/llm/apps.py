from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class LlmConfig(OpcApp):
    default = True
    name = "opc_site.llm"

    def ready(self) -> None:
        from opc_site.teams.models import Role
        from opc_site.ui.navigation import add_settings_tab

        add_settings_tab(label=_("Models"), url_name="providers", order=20, role=Role.VIEWER)

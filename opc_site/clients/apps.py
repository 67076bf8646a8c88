from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class ClientsConfig(OpcApp):
    default = True
    name = "opc_site.clients"

    def ready(self) -> None:
        from opc_site.clients.models import Exchange
        from opc_site.engine.rewind import rules
        from opc_site.ui.navigation import add_settings_tab

        rules.leave(Exchange)
        add_settings_tab(label=_("Connect"), url_name="connect", order=85)

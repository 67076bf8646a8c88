from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class UiConfig(OpcApp):
    default = True
    name = "opc_site.ui"

    def ready(self) -> None:
        from opc_site.ui.navigation import add_nav_item, add_settings_tab

        add_nav_item(label=_("Settings"), url_name="settings", icon="settings", order=90)
        add_settings_tab(label=_("Team"), url_name="settings", order=10)
        add_settings_tab(label=_("API tokens"), url_name="tokens", order=80)
        add_settings_tab(label=_("Account"), url_name="account", order=90)

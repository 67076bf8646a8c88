from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class LiveConfig(OpcApp):
    default = True
    name = "opc_site.live"

    def ready(self) -> None:
        from opc_site.engine.pages import overview
        from opc_site.engine.pages.alerts import LiveAlerts
        from opc_site.engine.pages.conversation import LiveSession
        from opc_site.engine.pages.parts import register_live_pages
        from opc_site.live.access import announce_revocation
        from opc_site.teams.models import Role
        from opc_site.teams.signals import access_revoked
        from opc_site.ui.navigation import add_nav_item, add_sidebar_section

        register_live_pages(
            overview.LiveSidebar, overview.LiveHome, overview.LiveInbox, LiveSession, LiveAlerts
        )
        add_nav_item(label=_("New"), url_name="home", icon="square-pen", order=10, role=Role.MEMBER)
        add_nav_item(label=_("Inbox"), url_name="inbox", icon="inbox", order=20, count=overview.inbox_count)
        add_sidebar_section(template="live/sidebar.html", context=overview.sidebar_context)
        access_revoked.connect(announce_revocation)

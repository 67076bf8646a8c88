from django.db.backends.signals import connection_created
from django.db.models.signals import pre_delete
from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class EngineConfig(OpcApp):
    default = True
    name = "opc_site.engine"

    def ready(self) -> None:
        from opc_site.engine.approvals import Approval, UnknownAction
        from opc_site.engine.checkpoints import register_checkpoints
        from opc_site.engine.clock import clock
        from opc_site.engine.controls import Suspended
        from opc_site.engine.freshness import watch_team_settings
        from opc_site.engine.funding import BudgetExhausted, open_team_budget
        from opc_site.engine.rewind.tables import register_engine_tables
        from opc_site.engine.searching import add_to_search
        from opc_site.engine.sessions import delete_team_sessions
        from opc_site.engine.usage.tallying import tally_before_deleting
        from opc_site.teams.signals import team_created
        from opc_site.ui.navigation import add_nav_item, add_settings_tab

        register_checkpoints(Approval(), UnknownAction(), BudgetExhausted(), Suspended())
        connection_created.connect(clock.set)
        team_created.connect(open_team_budget)
        pre_delete.connect(delete_team_sessions, "teams.Team")
        pre_delete.connect(tally_before_deleting, "engine.Session")
        watch_team_settings()
        add_nav_item(label=_("Usage"), url_name="usage", icon="chart-column", order=80)
        register_engine_tables()
        add_to_search()
        add_settings_tab(label=_("Budget"), url_name="team-budget", order=40)

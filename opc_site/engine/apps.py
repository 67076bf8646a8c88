from django.db.models.signals import pre_delete
from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class EngineConfig(OpcApp):
    default = True
    name = "opc_site.engine"

    def ready(self) -> None:
        from opc_site.engine.approvals import Approval, UnknownAction
        from opc_site.engine.checkpoints import register_checkpoints
        from opc_site.engine.controls import Suspended
        from opc_site.engine.freshness import watch_team_settings
        from opc_site.engine.funding import BudgetExhausted, open_team_budget
        from opc_site.engine.sessions import delete_team_sessions
        from opc_site.teams.signals import team_created
        from opc_site.ui.navigation import add_settings_tab

        register_checkpoints(Approval(), UnknownAction(), BudgetExhausted(), Suspended())
        team_created.connect(open_team_budget)
        pre_delete.connect(delete_team_sessions, "teams.Team")
        watch_team_settings()
        add_settings_tab(label=_("Budget"), url_name="team-budget", order=40)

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
        from opc_site.teams.signals import team_created

        register_checkpoints(Approval(), UnknownAction(), BudgetExhausted(), Suspended())
        team_created.connect(open_team_budget)
        watch_team_settings()

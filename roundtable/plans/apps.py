from opc_site.apps import OpcApp


class PlansConfig(OpcApp):
    default = True
    name = "roundtable.plans"

    def ready(self) -> None:
        from opc_site.engine.checkpoints import register_checkpoints
        from opc_site.engine.kinds import register_kinds
        from opc_site.worker.leased import register_loop
        from roundtable.plans.approvals import PlanApproval
        from roundtable.plans.attempts import TaskTurn
        from roundtable.plans.errands import DescribeTurn, PlanTurn
        from roundtable.plans.forking import register_tables
        from roundtable.plans.reporting import ReportTurn

        register_kinds(DescribeTurn(), PlanTurn(), TaskTurn(), ReportTurn())
        register_checkpoints(PlanApproval())
        register_tables()
        register_loop(DescribeTurn.loop, "roundtable.plans.planning.DescribeLoop")
        register_loop(PlanTurn.loop, "roundtable.plans.planning.PlanLoop")
        register_loop(TaskTurn.loop, "roundtable.plans.task_loop.TaskLoop")

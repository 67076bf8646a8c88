from opc_site.apps import OpcApp


class CompanyConfig(OpcApp):
    default = True
    name = "company"

    def ready(self) -> None:
        from company import turns
        from company.decisions import Attention, PersonalReview
        from company.delivery import DeliveryFeedback
        from company.mode import CompanyMode
        from company.organizations import keep_staff
        from company.questions import ColleagueTurn, OwnerQuestion
        from company.reviews import ReviewTurn
        from company.submissions import ChecksTurn
        from opc_site.agents.signals import agent_deleting
        from opc_site.engine.checkpoints import register_checkpoints
        from opc_site.engine.kinds import register_kinds
        from opc_site.engine.modes import register_mode

        register_mode(CompanyMode())
        register_kinds(turns.IntakeTurn(), turns.WorkTurn(), turns.IntegrateTurn(), turns.DeliverTurn())
        register_kinds(
            turns.ReconcileTurn(), turns.ArbitrateTurn(), ReviewTurn(), ChecksTurn(), ColleagueTurn()
        )
        register_checkpoints(OwnerQuestion(), DeliveryFeedback(), PersonalReview(), Attention())
        agent_deleting.connect(keep_staff)

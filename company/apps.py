from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class CompanyConfig(OpcApp):
    default = True
    name = "company"

    def ready(self) -> None:
        from company import turns
        from company.approval_rates import approval_rates
        from company.decisions import Attention, PersonalReview
        from company.delivery import DeliveryFeedback
        from company.editor.takers import ORGANIZATIONS, RECRUITER
        from company.forking import register_tables
        from company.learning.distilling import DistilTurn
        from company.learning.recall import advise
        from company.mode import CompanyMode
        from company.models import WorkItem
        from company.organizations import keep_staff
        from company.pages.live import LiveBoard, LiveItem
        from company.pages.panel import CompanyPanel
        from company.presets import install_organizations
        from company.questions import ColleagueTurn, OwnerQuestion
        from company.reviews import ReviewTurn
        from company.searching import add_to_search
        from company.staffing.mode import StaffingCompanyMode
        from company.staffing.proposals import Staffing
        from company.staffing.recruiting import RecruitTurn
        from company.submissions import ChecksTurn
        from opc_site.agents.signals import agent_deleting
        from opc_site.engine.advice import register_adviser
        from opc_site.engine.checkpoints import register_checkpoints
        from opc_site.engine.kinds import register_kinds
        from opc_site.engine.modes import register_mode
        from opc_site.engine.pages.panels import register_panel
        from opc_site.engine.pages.parts import register_live_pages
        from opc_site.engine.pages.takers import register_takers
        from opc_site.engine.steering import register_subjects
        from opc_site.engine.usage.report import register_approvals
        from opc_site.teams.signals import team_created
        from opc_site.ui.navigation import add_nav_item

        register_mode(StaffingCompanyMode())
        register_kinds(turns.IntakeTurn(), turns.WorkTurn(), turns.IntegrateTurn(), turns.DeliverTurn())
        register_kinds(
            turns.ReconcileTurn(), turns.ArbitrateTurn(), ReviewTurn(), ChecksTurn(), ColleagueTurn()
        )
        register_kinds(RecruitTurn(), DistilTurn())
        register_checkpoints(Staffing(), OwnerQuestion(), DeliveryFeedback(), PersonalReview(), Attention())
        register_panel(CompanyMode.name, CompanyPanel())
        register_live_pages(LiveBoard, LiveItem)
        agent_deleting.connect(keep_staff)
        register_subjects(CompanyMode.name, WorkItem)
        register_approvals(approval_rates)
        register_adviser(advise)
        register_tables()
        add_to_search()
        register_takers(ORGANIZATIONS)
        register_takers(RECRUITER)
        team_created.connect(install_organizations)
        add_nav_item(label=_("Organizations"), url_name="organizations", icon="network", order=47)
        add_nav_item(label=_("Lessons"), url_name="lessons", icon="lightbulb", order=52)

from django.db.models.signals import post_delete
from django.utils.translation import gettext_lazy as _

from opc_site.apps import OpcApp


class RoundtableConfig(OpcApp):
    default = True
    name = "roundtable"

    def ready(self) -> None:
        from opc_site.agents.signals import agent_deleting
        from opc_site.engine.checkpoints import register_checkpoints
        from opc_site.engine.kinds import register_kinds
        from opc_site.engine.modes import register_mode
        from opc_site.engine.pages.panels import register_panel
        from opc_site.engine.pages.takers import register_takers
        from opc_site.teams.signals import team_created
        from opc_site.ui.navigation import add_nav_item
        from roundtable.dispatch import Clarification, DispatchTurn
        from roundtable.forking import register_tables
        from roundtable.mode import RoundtableMode
        from roundtable.panels import ONE_AGENT, RoundtablePanel
        from roundtable.presets import drop_provider, install_roundtables, unseat
        from roundtable.seats import CrossReviewTurn, ProposalsTurn, SeatTurn
        from roundtable.synthesis import AnswerTurn, SynthesisTurn

        register_mode(RoundtableMode())
        register_kinds(
            DispatchTurn(), SeatTurn(), CrossReviewTurn(), ProposalsTurn(), SynthesisTurn(), AnswerTurn()
        )
        register_checkpoints(Clarification())
        register_panel(RoundtableMode.name, RoundtablePanel())
        register_tables()
        register_takers(ONE_AGENT)
        team_created.connect(install_roundtables)
        agent_deleting.connect(unseat)
        post_delete.connect(drop_provider, sender="tools.McpServer")
        add_nav_item(label=_("Roundtables"), url_name="roundtables", icon="users-round", order=45)

"""The recruiter's turn. However it ends, there is a chart for a person to amend."""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from company.approval_rates import reviews_of
from company.briefing import tools_of
from company.delegation import listed
from company.models import Proposal
from company.staffing.drafts import Hire, ProposeOrganization, plan_from
from company.staffing.pool import GENERALIST, SHORTLIST, prompts, record_in_words, shortlist
from opc_site.agents.models import Agent
from opc_site.agents.services import agents_of
from opc_site.engine.calls import Choices, EngineCall
from opc_site.engine.files import attachments
from opc_site.engine.kinds import Refused, TurnKind
from opc_site.engine.models import Run, Turn, TurnStatus
from opc_site.engine.rows import change, get
from opc_site.text import clip, storable

GOAL_BYTES = 6000
WORDS_BYTES = 2000


class RecruitTurn(TurnKind):
    name = "recruit"
    doing = _("drafting an organization")

    def results(self, turn: Turn) -> Sequence[type[EngineCall]]:
        return (ProposeOrganization,)

    def tool_names(self, turn: Turn) -> Sequence[str]:
        return ()

    def choices(self, turn: Turn) -> Choices:
        return {"agent": [agent.slug for agent in _candidates(turn)]}

    def prompt(self, turn: Turn) -> str:
        proposal, candidates = _proposal(turn), _candidates(turn)
        reviews = reviews_of(candidates)
        earlier = [f"{role['title']} ({role['agent']})" for role in proposal.plan.get("roles", [])]
        return prompts(
            "recruit",
            candidates=[(agent, tools_of(agent), record_in_words(reviews[agent.id])) for agent in candidates],
            more=len(candidates) >= SHORTLIST,
            goal=clip(turn.run.goal, GOAL_BYTES),
            files=attachments(turn.run),
            earlier=clip(", ".join(earlier), WORDS_BYTES),
            objection=clip(proposal.objection, WORDS_BYTES),
        )

    def check(self, turn: Turn, result: ProposeOrganization) -> None:
        """It is told once. After that the draft is mended, since a person looks at it anyway."""
        if turn.calls_made > 1:
            return
        if not result.roles:
            raise Refused("roles is empty.")
        if unknown := sorted({hire.agent[:100] for hire in result.roles} - _named(turn.run, result).keys()):
            raise Refused(f"the pool has no agent named {listed(unknown)}.")

    def accept(self, turn: Turn, result: ProposeOrganization) -> None:
        if agents := _named(turn.run, result):
            _file(turn, result, agents)
        else:
            _stand_in(turn, "It named no agent of the pool.")

    def accept_text(self, turn: Turn, text: str, problem: str) -> None:
        _stand_in(turn, "Its reply could not be read.")

    def ended(self, turn: Turn) -> None:
        if turn.status != TurnStatus.COMPLETED:
            _stand_in(turn, turn.error or "Its turn was cancelled.")


def _proposal(turn: Turn) -> Proposal:
    return get(turn.run, Proposal, turn.subject)


def _candidates(turn: Turn) -> list[Agent]:
    if "candidates" not in turn.memo:
        run = turn.run
        said = [_proposal(turn).objection, *run.notes.order_by("-seq").values_list("text", flat=True)[:3]]
        about = " ".join([*(words[:500] for words in said), run.goal])
        turn.memo["candidates"] = shortlist(run.team, about=about) or [turn.agent]
    return turn.memo["candidates"]


def _named(run: Run, draft: ProposeOrganization) -> dict[str, Agent]:
    slugs = {storable(hire.agent) for hire in draft.roles[:100]}
    return {agent.slug: agent for agent in agents_of(run.team).filter(slug__in=slugs)}


def _file(turn: Turn, draft: ProposeOrganization, agents: dict[str, Agent]) -> None:
    plan = plan_from(draft, agents=agents, title=str(turn.run.session))
    change(_proposal(turn), plan=plan, reason=clip(draft.reason, WORDS_BYTES))


def _stand_in(turn: Turn, cause: str) -> None:
    proposal, reason = _proposal(turn), f"The recruiter made no draft. {cause}"
    if proposal.plan:
        change(proposal, reason=f"{reason} This is the earlier one.")
        return
    candidates = _candidates(turn)
    agent = next((each for each in candidates if each.slug == GENERALIST), candidates[0])
    reason += " This is one agent alone, for you to build on."
    _file(turn, ProposeOrganization(reason=reason, roles=[Hire(agent=agent.slug)]), {agent.slug: agent})

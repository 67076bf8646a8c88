"""The recruiter, and the part of the talent pool that it is shown."""

from contextlib import suppress

from django.core.exceptions import ValidationError

from company.approval_rates import Reviews
from company.relevance import most_relevant
from opc_site.agents.models import Agent
from opc_site.agents.services import agents_of, create_agent
from opc_site.engine.prompting import Prompts
from opc_site.teams.models import Team

prompts = Prompts(__file__)

RECRUITER = "opc-recruiter"
GENERALIST = "opc-generalist"
# They suit any goal, whatever its words.
ALWAYS_LISTED = (GENERALIST, "opc-project-lead")
SHORTLIST = 24


def recruiter_of(team: Team) -> Agent:
    """It joins the pool when it is first needed, where people can give it another model or instructions."""
    found = agents_of(team).filter(slug=RECRUITER)
    if not found.exists():
        # Another run may have hired it meanwhile.
        with suppress(ValidationError):
            create_agent(
                team=team,
                slug=RECRUITER,
                name="Recruiter",
                description="Drafts the smallest organization that can reach a goal.",
                instructions=prompts("instructions"),
            )
    return found.get()


def shortlist(team: Team, *, about: str) -> list[Agent]:
    """The best for the goal come first. Where no word tells them apart, the oldest do."""
    pool = list(agents_of(team).defer("instructions").order_by("created_at", "slug"))
    pool = [agent for agent in pool if agent.slug != RECRUITER] or pool
    ranked = most_relevant(
        pool, to=about, words=lambda agent: f"{agent.slug} {agent.name} {agent.description}"
    )
    return [agent for place, agent in enumerate(ranked) if place < SHORTLIST or agent.slug in ALWAYS_LISTED]


def record_in_words(reviews: Reviews) -> str:
    if not reviews.reviewed:
        return "new hire"
    return f"{reviews.first_pass_approvals} of {reviews.reviewed} approved first time"

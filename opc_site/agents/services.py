"""Every write to an agent."""

from collections.abc import Collection, Sequence
from typing import TypedDict, Unpack

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.agents.models import NATIVE, Agent
from opc_site.agents.runners import check_runner
from opc_site.agents.signals import agent_deleting
from opc_site.errors import Conflict, TooLarge
from opc_site.llm.catalog import check_model_ref
from opc_site.teams.models import Member, Team
from opc_site.text import storable
from opc_site.tools.registry import ToolInfo, check_grants, describe_tools
from opc_site.tools.tool import Risk


class AgentFields(TypedDict, total=False):
    name: str
    description: str
    instructions: str
    model: str
    fallback_model: str
    reasoning_effort: str
    runner: str
    tools: Sequence[str]


def agents_of(team: Team | str) -> QuerySet[Agent]:
    return Agent.objects.filter(team=team, deleted=False)


def needs_owner(tool: ToolInfo) -> bool:
    return tool.risk > Risk.R1


def create_agent(*, team: Team, slug: str, by: Member | None = None, **fields: Unpack[AgentFields]) -> Agent:
    """`by` is the member who asks, whose role bounds the tools. None is an operator."""
    agent = Agent(team=team, slug=slug, name=slug)
    _apply(agent, fields, by)
    try:
        with transaction.atomic():
            agent.save(force_insert=True)
    except IntegrityError:
        raise ValidationError({"slug": _("Your team already has an agent with this slug.")}) from None
    return agent


def update_agent(*, agent: Agent, by: Member | None = None, **fields: Unpack[AgentFields]) -> Agent:
    """Changes only the fields given."""
    with transaction.atomic():
        # Tools are judged against the stored ones, so a stale copy cannot bring back one that was taken away.
        current = agents_of(agent.team).select_for_update(no_key=True).filter(id=agent.id).first()
        if current is None:
            raise Conflict(_("This agent has been deleted."))
        current.team = agent.team
        _apply(current, fields, by)
        current.save(update_fields=list(fields))
    agent.refresh_from_db(fields=list(AgentFields.__annotations__))
    return agent


@transaction.atomic
def delete_agent(*, agent: Agent) -> None:
    """Frees the slug and hides the agent. Its past work keeps its author."""
    # Receivers lock runs, which come first in the order of locks.
    agent_deleting.send(Agent, agent=agent)
    Agent.objects.filter(id=agent.id).update(deleted=True)
    agent.deleted = True


def _apply(agent: Agent, fields: AgentFields, by: Member | None) -> None:
    """Checks only the models and tools that are new, so that one that has gone blocks no other change."""
    held_models, held_tools = {"", agent.model, agent.fallback_model}, set(agent.tools)
    held_runner = agent.runner
    for name, value in fields.items():
        setattr(agent, name, storable(value).strip() if isinstance(value, str) else value)
    agent.name = agent.name or agent.slug
    agent.runner = agent.runner or NATIVE
    agent.instructions = agent.instructions.replace("\r\n", "\n")
    agent.tools = list(dict.fromkeys(agent.tools))
    if len(agent.instructions.encode()) > limits.INSTRUCTIONS_BYTES:
        raise TooLarge(
            _("Instructions can be at most %d KB. Attach long material as a file instead.")
            % (limits.INSTRUCTIONS_BYTES // 1000)
        )
    agent.clean_fields(exclude=["team"])
    if agent.runner != held_runner:
        check_runner(agent.runner, by)

    errors = {}
    for name in ("model", "fallback_model"):
        if getattr(agent, name) not in held_models:
            try:
                check_model_ref(agent.team, getattr(agent, name))
            except ValidationError as error:
                errors[name] = error.messages
    new_tools = [name for name in agent.tools if name not in held_tools]
    try:
        check_grants(agent.team, new_tools)
    except ValidationError as error:
        errors["tools"] = error.messages
    if errors:
        raise ValidationError(errors)
    if new_tools and by and not by.is_owner:
        _refuse_owners_tools(agent.team, new_tools)


def _refuse_owners_tools(team: Team, names: Collection[str]) -> None:
    # A name with no rating of its own, such as a whole server's, counts as high risk.
    open_to_members = {tool.name for tool in describe_tools(team) if not needs_owner(tool)}
    if refused := sorted(set(names) - open_to_members):
        raise PermissionDenied(
            _("Only an owner of this team can give an agent these tools: %s.") % ", ".join(refused)
        )

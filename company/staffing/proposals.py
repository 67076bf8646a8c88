"""A proposal's way from the recruiter to a person, who amends it, confirms it or asks for another."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from company.briefing import tools_of
from company.editor.reorganizing import Plan, found_organization
from company.items import tell
from company.mode import open_board
from company.models import Engagement, Organization, Proposal
from company.organizations import (
    OrganizationPlan,
    check_roles,
    delete_organization,
    organizations_of,
    save_organization,
)
from company.staffing.pool import recruiter_of
from company.staffing.recruiting import RecruitTurn
from opc_site.agents.services import agents_of
from opc_site.engine.checkpoints import CheckpointKind, Response, ask, pending, withdraw
from opc_site.engine.locking import locked
from opc_site.engine.models import Checkpoint, Run, Turn
from opc_site.engine.modes import parse
from opc_site.engine.rows import change, create, fetch, get
from opc_site.engine.threads import new_thread, take_part
from opc_site.engine.turns import add_turn
from opc_site.errors import Conflict
from opc_site.text import clip, storable

NOTE_BYTES = 30_000


def advance_proposal(run: Run) -> None:
    proposal = next(iter(fetch(run, run.proposals.all())), None) or create(Proposal(run=run))
    turn = get(run, Turn, proposal.turn_id) if proposal.turn_id else None
    if turn and turn.is_open:
        return
    if turn and not (turn.started_at and turn.notes_heard < run.notes_sent):
        _put_to_a_person(proposal)
        return
    for checkpoint in pending(run, kind=Staffing.name):
        withdraw(checkpoint)
    agent = recruiter_of(run.team)
    take_part(run, agent=agent, role="recruiter", with_thread=False)
    thread_id = new_thread(run).id
    turn = add_turn(
        run, kind=RecruitTurn.name, agent=agent, thread_id=thread_id, subject=proposal.id, repairs=1
    )
    change(proposal, turn=turn)


@contextmanager
def amending(run: Run) -> Iterator[Plan]:
    """The amended chart gets a new checkpoint, so that nobody confirms one that they have not seen."""
    with locked(run.id) as run:
        if not (asked := pending(run, kind=Staffing.name)):
            raise Conflict(_("This proposal is no longer open."))
        proposal = get(run, Proposal, asked[0].subject)
        yield (plan := deepcopy(proposal.plan))
        wanted = parse(OrganizationPlan, plan | {"slug": "proposal"})
        agents = check_roles(team=run.team, roles=wanted.roles)
        for role in wanted.roles:
            role.title = role.title or agents[role.agent].name
        change(proposal, plan=plan | {"roles": [role.model_dump() for role in wanted.roles]})
        withdraw(asked[0])
        _put_to_a_person(proposal)


class Staffing(CheckpointKind):
    name = "staffing"
    label = gettext_lazy("Staffing")
    choices = {"approve": gettext_lazy("Confirm and start"), "reject": gettext_lazy("Draft another")}

    def check(self, checkpoint: Checkpoint, response: Response) -> None:
        super().check(checkpoint, response)
        if (amended := response.extra.get("organization")) is None:
            return
        if response.decision != "approve":
            raise ValidationError({"organization": _("An amended organization goes with approve.")})
        if not isinstance(amended, str | dict):
            raise ValidationError({"organization": _("Give an organization, or the slug of one.")})

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        run = checkpoint.run
        proposal = get(run, Proposal, checkpoint.subject)
        if response.decision == "reject":
            change(proposal, turn=None, objection=response.text)
            return
        amended = response.extra.get("organization")
        if isinstance(amended, str):
            _engage(run, _existing(run, amended), response.text)
        elif amended is None and _has_gained_tools(proposal, seen=checkpoint.details["tools"]):
            change(proposal, reason="An agent was given more tools after this was drafted. Look at it again.")
            _put_to_a_person(proposal)
        else:
            organization = _found(run, proposal.plan if amended is None else amended, proposal.plan["name"])
            _engage(run, organization, response.text)
            if response.extra.get("session_only") in (True, "on"):
                delete_organization(organization=organization)


def _put_to_a_person(proposal: Proposal) -> None:
    plan, tools = proposal.plan, _tools(proposal)
    titles = {role["slug"]: role["title"] for role in plan["roles"]}
    lines = [f"The proposed organization is “{plan['name']}”. {proposal.reason}".strip(), ""]
    for role in plan["roles"]:
        place = f"reports to {titles[role['reports_to']]}" if role["reports_to"] else "the final decider"
        held = ", ".join(tools.get(role["agent"], ())) or "none"
        lines.append(f"- {role['title']} ({role['agent']}), {place}. Tools: {held}")
    ask(
        proposal.run,
        kind=Staffing.name,
        subject=proposal.id,
        reason="proposed",
        prompt="\n".join(lines),
        details={"organization": plan, "reason": proposal.reason, "tools": tools},
    )


def _tools(proposal: Proposal) -> dict[str, list[str]]:
    slugs = {role["agent"] for role in proposal.plan["roles"]}
    return {agent.slug: tools_of(agent) for agent in agents_of(proposal.run.team).filter(slug__in=slugs)}


def _has_gained_tools(proposal: Proposal, *, seen: Mapping[str, list[str]]) -> bool:
    return any(set(tools) - set(seen.get(agent, ())) for agent, tools in _tools(proposal).items())


def _existing(run: Run, slug: str) -> Organization:
    if organization := organizations_of(run.team).filter(slug=storable(slug)).first():
        return organization
    raise ValidationError({"organization": _("There is no organization named %s.") % storable(slug[:100])})


def _found(run: Run, plan: Mapping[str, Any], name: str) -> Organization:
    try:
        if plan.get("slug"):
            return save_organization(team=run.team, plan=plan)
        return found_organization(team=run.team, plan={**plan, "name": plan.get("name") or name})
    except ValidationError as error:
        faults = [f"{field}: {fault}" for field, faults in error.message_dict.items() for fault in faults]
        raise ValidationError({"organization": faults}) from None


def _engage(run: Run, organization: Organization, comment: str) -> None:
    Engagement.objects.filter(session_id=run.session_id).update(organization=organization)
    intake = open_board(run).intake
    for words in filter(None, [*run.notes.order_by("seq").values_list("text", flat=True), comment]):
        tell(intake, f"The owner adds: {clip(words, NOTE_BYTES)}")

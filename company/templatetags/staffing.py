"""What the company adds to pages of the layers below it: an agent's page, and a checkpoint's card."""

from typing import Any

from django.template import Library

from company.grants.views import take_offer
from company.learning.lessons import with_details
from company.learning.records import record_of
from company.staffing.views import proposed_chart
from opc_site.agents.models import Agent

LESSONS_SHOWN = 5

register = Library()

register.simple_tag(proposed_chart)
register.simple_tag(take_offer)


@register.simple_tag
def experience_of(agent: Agent) -> dict[str, Any]:
    return {
        "record": record_of(agent),
        "lessons": with_details(agent.lessons.order_by("-created_at", "id"))[:LESSONS_SHOWN],
        "more": max(agent.lessons.count() - LESSONS_SHOWN, 0),
        "playbook": agent.team.lessons.filter(playbook=True).count(),
    }

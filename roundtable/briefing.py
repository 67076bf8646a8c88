"""What prompts say about the session, beyond the question itself."""

from typing import Any

from opc_site.agents.models import NATIVE, Agent
from opc_site.engine.files import attachments
from opc_site.engine.models import Turn
from opc_site.engine.prompting import Prompts
from opc_site.text import clip
from opc_site.tools.registry import load_tools
from opc_site.tools.tool import Effect, Risk
from roundtable.table import Table

prompts = Prompts(__file__)

EARLIER_RUNS = 8
EARLIER_BYTES = 4000
TOOLS_NAMED = 12


def question(table: Table, turn: Turn, *, seat: bool) -> str:
    """The question, after whatever this thread has missed of the session."""
    discussion = table.discussion
    return prompts(
        "question",
        question=discussion.subject_matter,
        clarification=discussion.clarification,
        earlier=[] if discussion.question else _earlier(turn, seat=seat),
        files=attachments(turn.run),
    )


def _earlier(turn: Turn, *, seat: bool) -> list[dict[str, Any]]:
    run = turn.run
    if run.number == 1:
        return []
    before = Turn.objects.filter(thread_id=turn.thread_id, run__number__lt=run.number).exclude(
        started_at=None
    )
    last = before.order_by("-run__number").values_list("run__number", flat=True).first() or 0
    # A seat did not see the answer of the last run that it spoke in. The manager wrote it.
    missed = run.session.runs.filter(number__gte=last + (not seat), number__lt=run.number).order_by("-number")
    return [
        {"goal": clip(goal, EARLIER_BYTES) if number > last else "", "answer": clip(answer, EARLIER_BYTES)}
        for number, goal, answer in reversed(missed.values_list("number", "goal", "answer")[:EARLIER_RUNS])
    ]


def roster(candidates: dict[str, Agent]) -> str:
    return "\n".join(prompts("candidate", **_profile(agent)) for agent in candidates.values())


def _profile(agent: Agent) -> dict[str, Any]:
    """Only these fields reach the manager. Each is one line, so that none can pose as another candidate."""
    tools = load_tools(agent.team_id, agent.tools).known.values()
    names, ratings = [tool.name for tool in tools], [(tool.effect, tool.risk) for tool in tools]
    if agent.runner != NATIVE:
        names.insert(0, f"those of {agent.runner}")
        ratings += [(effect, Risk.R3) for effect in Effect]
    return {
        "slug": agent.slug,
        "about": " ".join((agent.description or agent.name).split()),
        "model": agent.model,
        "tools": names[:TOOLS_NAMED],
        "more_tools": max(len(names) - TOOLS_NAMED, 0),
        "effects": [effect.value for effect in Effect if effect in dict(ratings)],
        "risk": max((int(risk) for _effect, risk in ratings), default=0),
    }

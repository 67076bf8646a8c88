"""The tools by which agents reach knowledge and skills."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from django.db import DatabaseError, connection
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from opc_site import limits
from opc_site.agents.models import Skill
from opc_site.agents.skills import SKILLS_OF
from opc_site.knowledge.models import Document, Passage
from opc_site.knowledge.services import search_knowledge
from opc_site.tools.arguments import define_tool
from opc_site.tools.registry import FixedTools, ToolInfo
from opc_site.tools.tool import Caller, Effect, Outcome, Risk, Tool, ToolError

PASSAGES, MOST_PASSAGES = 5, 12
TITLES = 30
DESCRIPTION_CHARACTERS = 1024
# At four bytes a character, this still passes the engine's limit on a result uncut.
SKILL_PART = (limits.TOOL_RESULT_BYTES - 2000) // 4

# Not the worker's database thread, where a search would hold up the commits of every turn.
_threads = ThreadPoolExecutor(2, "knowledge")


async def _from_database(read: Callable[[], str]) -> Outcome:
    def work() -> str:
        try:
            return read()
        except DatabaseError as error:
            raise ToolError("The database did not answer. Try again.") from error
        finally:
            connection.close()

    return Outcome(await asyncio.get_running_loop().run_in_executor(_threads, work))


class SearchKnowledge(BaseModel):
    query: str = Field(description="Key words, in the documents' language")
    limit: int | None = Field(None, description=f"Passages, up to {MOST_PASSAGES}")


async def _search(caller: Caller, arguments: SearchKnowledge) -> Outcome:
    limit = min(max(arguments.limit or PASSAGES, 1), MOST_PASSAGES)

    def read() -> str:
        if passages := search_knowledge(team_id=caller.team_id, query=arguments.query, limit=limit):
            advice = "Best match first. Cite each passage that you use by its source link."
            return "\n\n".join([advice, *map(_quoted, passages)])
        documents = Document.objects.filter(team_id=caller.team_id).order_by("-updated_at")
        if titles := list(documents.values_list("title", flat=True)[:TITLES]):
            return f"Nothing matches. Try other words. The newest documents are: {'; '.join(titles)}"
        return "The team has no notes or documents yet."

    return await _from_database(read)


def _quoted(passage: Passage) -> str:
    label = "".join(f"\\{each}" if each in "[]\\" else each for each in str(passage))
    return f"Source: [{label}]({passage.url})\n> " + passage.text.replace("\n", "\n> ")


SEARCH_KNOWLEDGE = define_tool(
    name="search_knowledge",
    description="Search the team's notes and documents. Gives the best passages, with their sources.",
    arguments=SearchKnowledge,
    run=_search,
    effect=Effect.READ,
    risk=Risk.R0,
    idempotent=True,
)


class LoadSkill(BaseModel):
    name: str
    part: int | None = Field(None, description="Of a long skill, from 1")


def _skill_tool(agent_id: str, listed: Sequence[tuple[str, str]]) -> Tool:
    def read(arguments: LoadSkill) -> str:
        held = Skill.objects.filter(agents=agent_id)
        names = list(held.order_by("name").values_list("name", flat=True))
        skill = held.filter(name=arguments.name).first() if arguments.name in names else None
        if skill is None:
            raise ToolError(f"You have no skill of that name. You have: {', '.join(names) or 'none'}.")
        text, part = skill.instructions, arguments.part or 1
        parts = -(-len(text) // SKILL_PART)
        if not 1 <= part <= parts:
            raise ToolError(f"This skill has {parts} part(s).")
        more = f"\n[Part {part} of {parts}. Load part {part + 1} for more.]" if part < parts else ""
        return text[(part - 1) * SKILL_PART : part * SKILL_PART] + more

    async def load(caller: Caller, arguments: LoadSkill) -> Outcome:
        return await _from_database(lambda: read(arguments))

    lines = [f"- {name}: {' '.join(about.split())[:DESCRIPTION_CHARACTERS]}" for name, about in listed]
    return define_tool(
        name="load_skill",
        description="\n".join(
            ["Read a skill's instructions before a task that it suits. Your skills:", *lines]
        ),
        arguments=LoadSkill,
        run=load,
        effect=Effect.READ,
        risk=Risk.R0,
        idempotent=True,
    )


class KnowledgeTools:
    def claims(self, name: str) -> bool:
        return name == SEARCH_KNOWLEDGE.name or name.startswith(SKILLS_OF)

    def load(self, team_id: str, names: Sequence[str]) -> FixedTools:
        tools = [SEARCH_KNOWLEDGE] if SEARCH_KNOWLEDGE.name in names else []
        for agent_id in (name.removeprefix(SKILLS_OF) for name in names if name.startswith(SKILLS_OF)):
            skills = Skill.objects.filter(team_id=team_id, agents=agent_id).order_by("name")
            if listed := list(skills.values_list("name", "description")):
                tools.append(_skill_tool(agent_id, listed))
        return FixedTools({tool.name: tool for tool in tools})

    def unknown(self, team_id: str, names: Sequence[str]) -> list[str]:
        """Skills come with their agent, and cannot be given by name."""
        return [name for name in names if name != SEARCH_KNOWLEDGE.name]

    def describe(self, team_id: str) -> list[ToolInfo]:
        return [ToolInfo.of(SEARCH_KNOWLEDGE, _("Knowledge"))]

"""Documents and skills in search."""

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from opc_site.agents.models import Skill
from opc_site.knowledge.models import Passage
from opc_site.knowledge.services import passages_of
from opc_site.search.commands import add_command
from opc_site.search.excerpts import excerpt, places
from opc_site.search.indexes import register_index
from opc_site.search.kinds import Hit, Kind, register_kind
from opc_site.search.matching import newest_matches, newest_of_each
from opc_site.teams.models import Team


def find_documents(team: Team, query: str, limit: int) -> list[Hit]:
    passages = newest_of_each(passages_of(team.id), query, limit, group="document_id")
    return [_document_hit(passage, query) for passage in passages]


def _document_hit(passage: Passage, query: str) -> Hit:
    """Every passage matches a word of the title, so such a match leads to the document as a whole."""
    if places(passage.title, query) and not places(passage.text, query):
        return Hit(passage.document_id, passage.title, reverse("document", args=[passage.document_id]))
    return Hit(passage.document_id, passage.title, passage.url, excerpt(query, passage.text), passage.place)


def find_skills(team: Team, query: str, limit: int) -> list[Hit]:
    return [
        Hit(skill.name, skill.name, reverse("skill", args=[skill.name]), excerpt(query, skill.description))
        for skill in newest_matches(team.skills.defer("instructions"), query, limit)
    ]


def add_to_search() -> None:
    register_index(Passage, "title", "place", "text", stemmed=True)
    register_index(Skill, "name", "description")
    register_kind(Kind("document", _("Knowledge"), "book-open", 60, find_documents))
    register_kind(Kind("skill", _("Skills"), "graduation-cap", 70, find_skills))
    add_command(label=_("New note"), url_name="new-note")
    add_command(label=_("New skill"), url_name="new-skill")

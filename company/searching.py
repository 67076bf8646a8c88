"""Work items and organizations in search."""

from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from company.models import Organization, WorkItem
from opc_site.search.commands import add_command
from opc_site.search.excerpts import excerpt
from opc_site.search.indexes import register_index
from opc_site.search.kinds import Hit, Kind, register_kind
from opc_site.search.matching import newest_matches
from opc_site.teams.models import Team


def find_work_items(team: Team, query: str, limit: int) -> list[Hit]:
    items = WorkItem.objects.filter(run__team=team).select_related("run__session")
    return [
        Hit(
            item.id,
            item.title,
            reverse("work-item", args=[item.id]),
            excerpt(query, item.brief),
            str(item.run.session),
        )
        for item in newest_matches(items.only("title", "brief", "run__session__title"), query, limit)
    ]


def find_organizations(team: Team, query: str, limit: int) -> list[Hit]:
    return [
        Hit(each.slug, each.name, reverse("organization", args=[each.slug]), each.description)
        for each in newest_matches(Organization.objects.filter(team=team, deleted=False), query, limit)
    ]


def add_to_search() -> None:
    register_index(WorkItem, "key", "title", "brief")
    register_index(Organization, "name", "slug", "description")
    register_kind(Kind("work_item", _("Work items"), "square-kanban", 20, find_work_items))
    register_kind(Kind("organization", _("Organizations"), "network", 50, find_organizations))
    add_command(label=_("New organization"), url_name="organization-new")

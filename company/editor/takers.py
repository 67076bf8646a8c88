"""Organizations as choices on Home."""

from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _

from company.mode import CompanyMode
from company.organizations import organizations_of
from opc_site.engine.pages.takers import Taker, Takers
from opc_site.teams.models import Team


def _organizations(team: Team) -> list[Taker]:
    rows = organizations_of(team).order_by(Lower("name"), "id").values_list("slug", "name", "description")
    return [Taker(slug, name, about, CompanyMode.name, {"organization": slug}) for slug, name, about in rows]


ORGANIZATIONS = Takers("organization", _("Organizations"), "network", _organizations)

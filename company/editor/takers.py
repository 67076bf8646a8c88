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


ORGANIZATIONS = Takers("organization", _("Company"), "network", _organizations)


def _recruiter(team: Team) -> list[Taker]:
    about = _("The recruiter drafts a team for this goal, and you confirm it.")
    return [Taker("new", str(_("A new company")), str(about), CompanyMode.name, {})]


RECRUITER = Takers("recruiter", _("Company"), "user-plus", _recruiter)

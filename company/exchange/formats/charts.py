"""Other tools' org charts, fitted to OPC's rule that one role is at the top."""

from collections import Counter
from typing import Any

from django.utils.translation import gettext as _

from company.exchange.bundle import Bundle
from company.exchange.formats.fields import NAME_CHARACTERS, short
from company.organizations import OrganizationPlan
from opc_site.engine.modes import parse

Role = dict[str, Any]


def add_foreign_organization(
    bundle: Bundle, *, slug: str, name: str, description: str, roles: list[Role], decider: str
) -> None:
    """`decider` is put at the top if it reports to nobody, and otherwise the role with most reports."""
    slugs = {role["slug"] for role in roles}
    reports = Counter(role["reports_to"] for role in roles)
    if tops := [role for role in roles if role["reports_to"] not in slugs]:
        top = max(
            tops, key=lambda role: (role["slug"] == decider, not role["reports_to"], reports[role["slug"]])
        )
        for role in tops:
            subject = f"{slug}/{role['slug']}"
            if role["reports_to"]:
                bundle.notes.add(
                    _("These name a manager who is not there, so they are or report to the final decider"),
                    f"{subject} ({role['reports_to']})",
                )
            elif role is not top:
                bundle.notes.add(_("These had no manager, and now report to the final decider"), subject)
            role["reports_to"] = None if role is top else top["slug"]
        roles = [top, *(role for role in roles if role is not top)]
    managers = {role["slug"]: role["reports_to"] for role in roles}
    for role in roles:
        others = dict.fromkeys(role.get("may_delegate_to", ()))
        role["may_delegate_to"] = [
            other for other in others if other in slugs and role["slug"] not in (other, managers[other])
        ]
        role["title"] = short(role["title"], NAME_CHARACTERS)
    plan = {"slug": slug, "name": short(name, NAME_CHARACTERS), "description": short(description)}
    bundle.add_organization(parse(OrganizationPlan, plan | {"roles": roles}))

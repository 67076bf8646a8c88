"""What the company's templates share."""

from django.template import Library
from django.utils.translation import gettext as _

from company.pages.costs import Cost
from company.pages.package import unverified_in
from company.pages.standing import Standing
from opc_site.ui import formats
from opc_site.ui.templatetags.ui import badge

register = Library()

register.simple_tag(unverified_in)


@register.filter
def mark(standing: Standing) -> str:
    return badge(standing.item.phase, *standing.mark)


@register.filter
def spent(cost: Cost) -> str:
    """Tokens stand in for money where a model has no price."""
    return _("%s tokens") % formats.tokens(cost.tokens) if cost.usd is None else formats.money(cost.usd)

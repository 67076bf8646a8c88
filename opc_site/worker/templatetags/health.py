from typing import Any

from django import template
from django.utils import timezone

from opc_site.worker.health import health

register = template.Library()


@register.inclusion_tag("admin/health.html")
def health_report() -> dict[str, Any]:
    return health(timezone.now())

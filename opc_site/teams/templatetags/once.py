import secrets

from django import template
from django.utils.html import format_html

from opc_site.teams.idempotency import FORM_FIELD

register = template.Library()


@register.simple_tag
def once_field() -> str:
    """A form that stays on the page needs a new one after each send, or equal sends count as one."""
    return format_html('<input type="hidden" name="{}" value="{}">', FORM_FIELD, secrets.token_urlsafe(16))

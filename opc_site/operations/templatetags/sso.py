from django import forms, template
from django.conf import settings

from opc_site.operations.sso.forms import ConnectForm

register = template.Library()


@register.simple_tag
def sso_name() -> str:
    """Empty unless single sign-on is configured."""
    return settings.OPC_OIDC.name if settings.OPC_OIDC else ""


@register.simple_tag
def sso_password_form() -> forms.Form:
    return ConnectForm(auto_id="sso_%s")

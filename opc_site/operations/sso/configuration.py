"""Single sign-on's settings. They are read before Django has started."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from opc_site import environment

APPS: list[str] = [
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
]
# The labels of those with tables. django-allauth speaks the protocol, and OPC stores nothing in them.
UNUSED_APPS = ("account", "socialaccount")
PROVIDER = "oidc"


@dataclass(frozen=True)
class Oidc:
    issuer: str
    client_id: str
    secret: str = field(repr=False)
    name: str
    # The team that people join with no invitation, their role there, and who may.
    team: str
    role: str
    domains: frozenset[str]

    def allauth_settings(self) -> dict[str, Any]:
        app = {
            "provider_id": PROVIDER,
            "name": self.name,
            "client_id": self.client_id,
            "secret": self.secret,
            "settings": {"server_url": self.issuer, "oauth_pkce_enabled": True},
        }
        return {
            "SOCIALACCOUNT_PROVIDERS": {"openid_connect": {"APPS": [app]}},
            "SOCIALACCOUNT_ADAPTER": "opc_site.operations.sso.adapter.Adapter",
        }


def configured() -> Oidc:
    """For the code that is loaded only with single sign-on."""
    assert settings.OPC_OIDC
    return settings.OPC_OIDC


def read_oidc() -> Oidc | None:
    names = ("OPC_OIDC_ISSUER", "OPC_OIDC_CLIENT_ID", "OPC_OIDC_CLIENT_SECRET")
    issuer, client_id, secret = values = [environment.text(name) for name in names]
    if not any(values):
        return None
    if not all(values):
        raise ImproperlyConfigured(f"Single sign-on needs all of {', '.join(names)}. Set or unset all three.")
    if not _is_protected(issuer):
        raise environment.malformed("OPC_OIDC_ISSUER", "an https:// address, such as https://id.example.com")
    role = environment.choice("OPC_OIDC_ROLE", "member", "viewer", "owner")
    domains = {each.strip().removeprefix("@") for each in environment.text("OPC_OIDC_DOMAINS").split(",")}
    team, allowed = environment.text("OPC_OIDC_TEAM"), frozenset(each.lower() for each in domains if each)
    if bool(team) != bool(allowed):
        raise ImproperlyConfigured(
            "Set OPC_OIDC_TEAM and OPC_OIDC_DOMAINS together: the team that people join with no invitation, "
            "and the domains of their email addresses, or * for everyone whom the provider signs in."
        )
    name = environment.text("OPC_OIDC_NAME") or urlsplit(issuer).hostname or ""
    return Oidc(issuer.rstrip("/"), client_id, secret, name, team, role, allowed)


def _is_protected(issuer: str) -> bool:
    """The provider's answers are believed because of the connection that they come over."""
    try:
        url = urlsplit(issuer)
    except ValueError:
        return False
    is_local = url.hostname in ("localhost", "127.0.0.1", "::1")
    return bool(url.hostname) and (url.scheme == "https" or (url.scheme == "http" and is_local))

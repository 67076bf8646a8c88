"""The URL table as a flat list, and what is declared about its routes."""

from dataclasses import dataclass
from typing import Any

from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize
from rest_framework.views import APIView

# Open without signing in, and why.
PUBLIC = {
    "sign-in": "The way in.",
    "sign-out": "Ends only the caller's own sign-in.",
    "admin:login": "The way in.",
    "admin:logout": "Ends only an operator's own sign-in.",
    "forgotten-password": "For those who cannot sign in.",
    "api:inbound": "The address holds a secret.",
    "metrics": "It takes a token of its own, and is off without one.",
    "setup": "The link holds a secret.",
    "join": "The link holds a secret.",
    "reset-password": "The link holds a secret.",
}
# Where a viewer may send more than GET, and why.
VIEWERS_MAY_SEND = {
    "account": "Their own password and address.",
    "choose-language": "Their own account.",
    "switch-team": "Their own sign-in.",
    "tokens": "Their own tokens.",
    "revoke-token": "Their own tokens.",
    "api:token-list": "Their own tokens.",
    "api:token-detail": "Their own tokens.",
    "mcp": "Each tool checks the role, as tests/clients/test_mcp.py shows.",
}


@dataclass(frozen=True)
class Route:
    name: str
    # Such as `runs/{run_id}/stop/`.
    template: str
    view: Any

    @property
    def is_api(self):
        return issubclass(getattr(self.view, "cls", object), APIView)

    @property
    def methods(self):
        if not self.is_api:
            return ["GET", "POST"]
        handled = getattr(self.view, "actions", None) or dir(self.view.cls)
        return [name.upper() for name in ("get", "post", "put", "patch", "delete") if name in handled] or [
            "GET"
        ]


def all_routes(patterns=None, prefix="", namespace=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        text, parameters = normalize(entry.pattern.regex.pattern)[0]
        template = prefix + text % {name: f"{{{name}}}" for name in parameters}
        if isinstance(entry, URLResolver):
            inner = f"{namespace}{entry.namespace}:" if entry.namespace else namespace
            yield from all_routes(entry.url_patterns, template, inner)
        else:
            yield Route(f"{namespace}{entry.name or template}", template, entry.callback)

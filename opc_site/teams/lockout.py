"""What django-axes needs to limit sign-in: who is asking, and what to tell them."""

from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _


def client_address(request: HttpRequest) -> str | None:
    """Behind the HTTPS proxy, the address that it added last. The earlier ones are the client's own claim."""
    forwarded = request.headers.get("X-Forwarded-For", "") if settings.SECURE_PROXY_SSL_HEADER else ""
    try:
        return str(ip_address(forwarded.rpartition(",")[2].strip()))
    except ValueError:
        return request.META.get("REMOTE_ADDR")


def locked_out(request: HttpRequest, *args: Any) -> HttpResponse:
    seconds = int(settings.AXES_COOLOFF_TIME.total_seconds())
    text = _("Signing in with this username is paused. Try again in %d minutes.") % (seconds // 60)
    response = render(request, "refusal.html", {"title": _("Too many attempts"), "text": text}, status=429)
    response["Retry-After"] = seconds
    return response

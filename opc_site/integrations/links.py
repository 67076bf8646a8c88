from django.conf import settings
from django.http import HttpRequest


def origin_of(request: HttpRequest) -> str:
    """Where people and other systems reach this server."""
    return settings.OPC_URL or f"{request.scheme}://{request.get_host()}"

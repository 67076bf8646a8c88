"""Which language a page is in: the account's choice, or else the browser's."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.cache import patch_vary_headers

from opc_site.teams.models import User

Handler = Callable[[HttpRequest], HttpResponse]

# Programs read these, and get English whatever they ask for.
FOR_PROGRAMS = ("/api/", "/v1/", "/mcp", "/metrics")


def choose_language(*, user: User, language: str) -> None:
    user.language = User._meta.get_field("language").clean(language, user)
    user.save(update_fields=["language"])


def readers_language(get_response: Handler) -> Handler:
    """Django's LocaleMiddleware would leave the language set on the thread, for whatever it serves next."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith(FOR_PROGRAMS):
            return get_response(request)
        chosen = request.user.language if request.user.is_authenticated else ""
        with translation.override(chosen or translation.get_language_from_request(request), deactivate=True):
            response = get_response(request)
        patch_vary_headers(response, ["Accept-Language"])
        return response

    return middleware

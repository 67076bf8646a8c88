import logging
from collections.abc import Callable

from django.core.exceptions import DisallowedHost, RequestDataTooBig, TooManyFilesSent
from django.db import Error, connection
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.teams.access import refusal

Handler = Callable[[HttpRequest], HttpResponse]

logger = logging.getLogger(__name__)

POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


def plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(f"{text}\n", status=status, content_type="text/plain; charset=utf-8")


def health_check(get_response: Handler) -> Handler:
    """Answers /healthz before the host is checked, since probes ask by a container's own address."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path != "/healthz":
            return get_response(request)
        try:
            with connection.cursor() as cursor:
                cursor.execute("SELECT 1")
        except Error as error:
            logger.error("The database does not answer: %s", error)
            return plain("The database does not answer.", 503)
        return plain("ok", 200)

    return middleware


def known_host(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            request.get_host()
        except DisallowedHost:
            advice = _(
                "OPC does not answer at this address. To allow it, set OPC_URL to the address in your "
                "browser, such as OPC_URL=https://opc.example.com, and restart OPC."
            )
            return plain(advice, 400)
        return get_response(request)

    return middleware


def content_security_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


def form_size_limit(get_response: Handler) -> Handler:
    """Explains a form that Django would refuse with a bare 400. The API has its own answer."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method == "POST" and not request.path.startswith("/api/"):
            try:
                request.POST  # noqa: B018
            except RequestDataTooBig:
                text = _("A message can hold %d MB of text. Go back, and attach longer text as a file.")
                return too_large(request, text % (limits.MESSAGE_BYTES // limits.MB))
            except TooManyFilesSent:
                text = _("Up to %d files can be sent at once. Go back, and send them in smaller groups.")
                return too_large(request, text % limits.FORM_FILES)
        return get_response(request)

    return middleware


def too_large(request: HttpRequest, text: str) -> HttpResponse:
    return refusal(request, _("That is too large"), text, status=413)

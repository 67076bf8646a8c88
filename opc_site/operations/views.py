from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from opc_site.ui.middleware import plain


@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """They cover every team, so no member's token opens them."""
    if not settings.OPC_METRICS_TOKEN:
        raise Http404
    scheme, _space, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(token.strip(), settings.OPC_METRICS_TOKEN):
        response = plain("Send OPC_METRICS_TOKEN as a bearer token.", 401)
        response["WWW-Authenticate"] = "Bearer"
        return response

    from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

    from opc_site.operations.metrics import Installation

    return HttpResponse(generate_latest(Installation()), content_type=CONTENT_TYPE_PLAIN_0_0_4)

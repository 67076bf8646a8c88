"""The part of OpenAI's API that chat clients use. Each saved roundtable is a model."""

from typing import Any, cast

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _
from rest_framework.exceptions import NotFound
from rest_framework.response import Response

from opc_site.clients.chat.errors import ChatError, chat_error_reply
from opc_site.clients.chat.exchanges import models_of, open_exchange
from opc_site.clients.chat.replies import Reply, StreamedReply
from opc_site.clients.chat.requests import ChatRequest
from opc_site.engine.models import SavedSettings
from opc_site.engine.modes import parse
from opc_site.ids import made_at
from opc_site.teams.access import origin_of
from opc_site.teams.api.base import ApiRequest, TeamView
from opc_site.teams.models import Role


class ChatView(TeamView):
    schema = None
    keyed = False

    def get_exception_handler(self) -> Any:
        return chat_error_reply

    def find_model(self, slug: str) -> SavedSettings:
        if not (saved := models_of(self.request.team).filter(slug=slug).first()):
            told = _("Your team has no saved roundtable with this slug. /v1/models lists them.")
            raise ChatError(404, told, code="model_not_found", param="model")
        return saved


class Models(ChatView):
    def get(self, request: ApiRequest) -> Response:
        return Response({"object": "list", "data": [_as_model(saved) for saved in models_of(request.team)]})


class Model(ChatView):
    def get(self, request: ApiRequest, slug: str) -> Response:
        return Response(_as_model(self.find_model(slug)))


class Completions(ChatView):
    def post(self, request: ApiRequest) -> HttpResponse:  # type: ignore[override]
        asked: ChatRequest = parse(ChatRequest, cast(dict[str, Any], request.data))
        exchange = open_exchange(
            member=request.member,
            saved=self.find_model(asked.model),
            asked=asked,
            key=request.headers.get("Idempotency-Key", ""),
            is_retry=request.headers.get("X-Stainless-Retry-Count", "0") != "0",
        )
        return (StreamedReply if asked.stream else Reply)(exchange, request.member, asked, origin_of(request))


class UnknownRoute(ChatView):
    write_role = Role.VIEWER

    def http_method_not_allowed(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        raise NotFound(_("Of OpenAI's API, OPC has only /v1/chat/completions and /v1/models."))

    options = http_method_not_allowed


def _as_model(saved: SavedSettings) -> dict[str, Any]:
    return {
        "id": saved.slug,
        "object": "model",
        "created": int(made_at(saved.id).timestamp()),
        "owned_by": "opc",
        "name": saved.name,
        "description": saved.description,
    }

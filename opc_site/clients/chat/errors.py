"""Errors as OpenAI's API writes them."""

from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from rest_framework.response import Response

from opc_site.errors import TooLarge
from opc_site.teams.api.errors import error_reply

CODES = {401: "invalid_api_key", 403: "insufficient_permissions", 404: "unknown_url"}
# Unasked, OpenAI's clients repeat a request that got a 409 or a 5xx.
FINAL = {"x-should-retry": "false"}


class ChatError(Exception):
    def __init__(
        self, status: int, message: str, *, code: str | None = None, param: str | None = None
    ) -> None:
        super().__init__(message)
        kind = "server_error" if status >= 500 else "invalid_request_error"
        self.status = status
        self.body = {"error": {"message": message, "type": kind, "param": param, "code": code}}


def chat_error_reply(error: Exception, context: dict[str, Any]) -> Response | None:
    headers = FINAL
    match error:
        case ChatError():
            told = error
        case ValidationError():
            param, faults = next(iter(ValidationError(error.update_error_dict({})).message_dict.items()))
            told = ChatError(400, f"{param}: {faults[0].replace('Value error, ', '')}", param=param)
        case TooLarge():
            advice = _("A message, or a history that is new to OPC, can be 1 MB at most. Send less of it.")
            told = ChatError(400, advice, code="context_length_exceeded", param="messages")
        case _:
            if (reply := error_reply(error, context)) is None:
                return None
            told = ChatError(reply.status_code, str(reply.data["detail"]), code=CODES.get(reply.status_code))
            headers = FINAL | ({"WWW-Authenticate": "Bearer"} if reply.status_code == 401 else {})
    return Response(told.body, status=told.status, headers=headers)

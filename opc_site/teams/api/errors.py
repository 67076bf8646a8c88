"""Turns what services and Django raise into the API's error replies."""

from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, RequestDataTooBig, SuspiciousOperation, ValidationError
from django.http import Http404
from django.utils.translation import gettext as _
from rest_framework import exceptions
from rest_framework.response import Response
from rest_framework.views import exception_handler

from opc_site.errors import Conflict, TooLarge


def error_reply(error: Exception, context: dict[str, Any]) -> Response | None:
    match error:
        case ValidationError():
            fields = ValidationError(error.update_error_dict({})).message_dict
            if NON_FIELD_ERRORS in fields:
                fields["non_field_errors"] = fields.pop(NON_FIELD_ERRORS)
            return Response(fields, status=400)
        case Conflict():
            return Response({"detail": str(error)}, status=409)
        case TooLarge():
            return Response({"detail": str(error)}, status=413)
        case RequestDataTooBig():
            return Response(
                {"detail": _("The form's fields are too large. Send a file instead.")}, status=413
            )
        case SuspiciousOperation():
            return Response({"detail": str(error)}, status=400)
        case Http404():
            # One wording, so that another team's object cannot be told from one that does not exist.
            error = exceptions.NotFound()
    return exception_handler(error, context)

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from rest_framework.pagination import BasePagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from opc_site import limits

DEFAULT_LIMIT = 100


class CursorPaging(BasePagination):
    """Pages by the view's `ordering`, one unique field, so that a page costs one query wherever it is.

    Takes a queryset, of models or of `values()`, or a list whose ordering field is text.
    """

    next: str | None = None

    def paginate_queryset(self, queryset: Any, request: Request, view: Any = None) -> list[Any]:
        field, descending = view.ordering.removeprefix("-"), view.ordering.startswith("-")
        limit, cursor = limit_of(request), request.query_params.get("cursor")

        def position(row: Any) -> Any:
            return row[field] if isinstance(row, Mapping) else getattr(row, field)

        if isinstance(queryset, QuerySet):
            rows: Any = queryset.order_by(view.ordering)
            if cursor:
                try:
                    rows = rows.filter(**{f"{field}__{'lt' if descending else 'gt'}": cursor})
                except (ValueError, ValidationError):
                    raise ValidationError({"cursor": _("Follow `next` as it was given.")}) from None
        else:
            rows = sorted(queryset, key=position, reverse=descending)
            if cursor:
                rows = [
                    row for row in rows if (position(row) < cursor if descending else position(row) > cursor)
                ]
        page = list(rows[: limit + 1])
        if len(page) > limit:
            self.next = replace_query_param(request.build_absolute_uri(), "cursor", position(page[limit - 1]))
        return page[:limit]

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.next})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {"results": schema, "next": {"type": "string", "format": "uri", "nullable": True}},
        }

    def get_schema_operation_parameters(self, view: Any) -> list[dict[str, Any]]:
        limit = {"type": "integer", "minimum": 1, "maximum": limits.PAGE_ROWS, "default": DEFAULT_LIMIT}
        return [
            {"name": "limit", "in": "query", "schema": limit},
            {"name": "cursor", "in": "query", "schema": {"type": "string"}},
        ]


def limit_of(request: Request) -> int:
    try:
        limit = int(request.query_params.get("limit", DEFAULT_LIMIT))
    except ValueError:
        limit = 0
    if limit < 1:
        raise ValidationError({"limit": _("Give a whole number from 1 to %d.") % limits.PAGE_ROWS})
    return min(limit, limits.PAGE_ROWS)

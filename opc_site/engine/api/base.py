"""What the engine's routes, and a mode's own, are built from."""

from functools import cached_property
from typing import Any, cast

from django.core.exceptions import ObjectDoesNotExist
from django.db.models import QuerySet
from django.http import Http404
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from opc_site.engine.models import Run, Session
from opc_site.prepared import first, prepared
from opc_site.teams.api.base import ApiRequest, TeamView


class EngineView(TeamView):
    lookup_field = "id"

    @property
    def body(self) -> dict[str, Any]:
        """The request's JSON object, for a service that validates it."""
        return cast(dict[str, Any], self.request.data)

    def query(self, serializer_class: type[Serializer[Any]]) -> dict[str, Any]:
        """The query string, validated. A blank value counts as left out."""
        given = {name: value for name, value in self.request.query_params.items() if value}
        serializer = serializer_class(data=given)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def page_of(self, rows: Any) -> list[Any]:
        return list(self.paginate_queryset(rows) or ())

    def listing(self, rows: Any) -> Response:
        return self.get_paginated_response(self.get_serializer(self.page_of(rows), many=True).data)

    def handle_exception(self, exc: Exception) -> Response:
        # The session can be deleted between the view finding a row and the service locking it.
        return super().handle_exception(Http404() if isinstance(exc, ObjectDoesNotExist) else exc)


@prepared
def _sessions(team_id: str, session_id: str) -> QuerySet[Session]:
    return Session.objects.filter(team_id=team_id, id=session_id)


class InSession(EngineView):
    """A route below `sessions/{session_id}/`."""

    @cached_property
    def session(self) -> Session:
        if not (session := first(_sessions(self.request.team.id, self.kwargs["session_id"]))):
            raise Http404
        return session

    def get_queryset(self) -> QuerySet[Any]:
        return GenericAPIView.get_queryset(self).filter(session=self.session)


class RunRows(EngineView):
    """A list below `runs/{run_id}/`. A subclass gives `queryset` and `serializer_class`."""

    action = "list"
    ordering = "seq"

    def get_queryset(self) -> QuerySet[Any]:
        run_id = self.kwargs["run_id"]
        if not Run.objects.filter(team=self.request.team, id=run_id).exists():
            raise Http404
        return GenericAPIView.get_queryset(self).filter(run_id=run_id)

    def get(self, request: ApiRequest, run_id: str) -> Response:
        return self.listing(self.get_queryset())

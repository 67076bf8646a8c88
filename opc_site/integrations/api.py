"""What the API of all four kinds of integration shares."""

from typing import Any

from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.response import Response

from opc_site.teams.api.base import ApiRequest, TeamViewSet


class IntegrationViewSet(ListModelMixin, RetrieveModelMixin, TeamViewSet):
    def check(self, row: Any, changes: dict[str, Any]) -> None:
        raise NotImplementedError

    def store(self, row: Any) -> dict[str, str]:
        """Gives the fields that only this reply has."""
        raise NotImplementedError

    def remove(self, row: Any) -> None:
        raise NotImplementedError

    def prepare(self, request: ApiRequest) -> None:
        if self.action == "create":
            self.draft = self.get_queryset().model(team=request.team)
            self.check(self.draft, self.valid())

    def create(self, request: ApiRequest) -> Response:
        return self.reply(self.draft, self.store(self.draft), status=201)

    def partial_update(self, request: ApiRequest, pk: str) -> Response:
        self.check(row := self.get_object(), self.valid(partial=True))
        return self.reply(row, self.store(row))

    def destroy(self, request: ApiRequest, pk: str) -> Response:
        self.remove(self.get_object())
        return Response(status=204)

    def reply(self, row: Any, shown_once: dict[str, str], status: int = 200) -> Response:
        return Response({**self.get_serializer(row).data, **shown_once}, status=status)

    def log(self, rows: Any, serializer: Any) -> Response:
        self.ordering = "-id"
        return self.get_paginated_response(serializer(self.paginate_queryset(rows), many=True).data)

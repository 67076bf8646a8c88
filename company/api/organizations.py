from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework.response import Response

from company.editor.reorganizing import change_organization, read_plan
from company.models import Organization
from company.organizations import OrganizationPlan, delete_organization, save_organization
from opc_site.engine.api.base import EngineView
from opc_site.engine.api.shapes import Spelled, schema_of
from opc_site.engine.modes import parse
from opc_site.teams.api.base import ApiRequest, TeamViewSet


class OrganizationSerializer(Spelled):
    @classmethod
    def schema(cls) -> dict[str, Any]:
        schema = schema_of(OrganizationPlan)
        for name in ("reports_to", "max_parallel"):
            schema["properties"]["roles"]["items"]["properties"][name]["nullable"] = True
        return schema


class OrganizationChangesSerializer(Spelled):
    @classmethod
    def schema(cls) -> dict[str, Any]:
        fields = OrganizationSerializer.schema()["properties"]
        for field in fields.values():
            field.pop("default", None)
        return {"type": "object", "properties": fields}


class OrganizationViewSet(EngineView, TeamViewSet):
    """Trees of roles, each staffed by an agent. A change applies to runs that start after it."""

    queryset = Organization.objects.filter(deleted=False).select_related("chart")
    serializer_class = OrganizationSerializer
    lookup_field = ordering = "slug"

    def list(self, request: ApiRequest) -> Response:
        page = self.page_of(self.get_queryset().prefetch_related("chart__roles__agent"))
        return self.get_paginated_response([read_plan(organization) for organization in page])

    def retrieve(self, request: ApiRequest, slug: str) -> Response:
        return Response(read_plan(self.get_object()))

    def create(self, request: ApiRequest) -> Response:
        return Response(read_plan(save_organization(team=request.team, plan=self.body)), status=201)

    def update(self, request: ApiRequest, slug: str) -> Response:
        """Replaces it: a field left out is reset."""
        organization = self.get_object()
        return self._change(organization, parse(OrganizationPlan, {"slug": slug, **self.body}).model_dump())

    @extend_schema(request=OrganizationChangesSerializer)
    def partial_update(self, request: ApiRequest, slug: str) -> Response:
        """Changes the fields given. `roles` replaces them all."""
        return self._change(self.get_object(), self.body)

    def destroy(self, request: ApiRequest, slug: str) -> Response:
        """Frees its slug. Its sessions stay, and can go on."""
        delete_organization(organization=self.get_object())
        return Response(status=204)

    def _change(self, organization: Organization, changes: dict[str, Any]) -> Response:
        if changes.get("slug", organization.slug) != organization.slug:
            raise ValidationError({"slug": _("A slug cannot change. Create another organization instead.")})
        return Response(read_plan(change_organization(organization=organization, changes=changes)))

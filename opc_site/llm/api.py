from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.response import Response

from opc_site.llm import services
from opc_site.llm.catalog import describe_default
from opc_site.llm.models import Price, Provider
from opc_site.llm.trial import try_model
from opc_site.teams.api.base import ApiRequest, TeamView, TeamViewSet
from opc_site.teams.models import Role


class ProviderSerializer(serializers.ModelSerializer):
    api_key = serializers.CharField(
        write_only=True, required=False, allow_blank=True, help_text="Left out, it stays. Blank removes it."
    )
    has_key = serializers.BooleanField(read_only=True)

    class Meta:
        model = Provider
        fields = ["slug", *services.ProviderFields.__annotations__, "api_key", "has_key"]

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if (
            isinstance(self.instance, Provider)
            and attrs.pop("slug", self.instance.slug) != self.instance.slug
        ):
            raise serializers.ValidationError({"slug": _("A slug cannot change. Add another provider.")})
        return attrs


class ProviderTrialSerializer(serializers.Serializer):
    model = serializers.CharField(max_length=200, write_only=True, help_text="As the provider names it.")
    ok = serializers.BooleanField(read_only=True)
    detail = serializers.CharField(read_only=True)


class PriceSerializer(serializers.ModelSerializer):
    class Meta:
        model = Price
        fields = ["id", *services.PriceFields.__annotations__]


class DefaultModelSerializer(serializers.Serializer):
    model = serializers.CharField(
        max_length=200, allow_blank=True, help_text="Blank leaves it to the server."
    )
    in_use = serializers.CharField(read_only=True)
    notice = serializers.CharField(read_only=True)


class ProviderViewSet(ListModelMixin, RetrieveModelMixin, TeamViewSet):
    """The team's own model providers. Their models are named `slug:name`."""

    queryset = Provider.objects.all()
    serializer_class = ProviderSerializer
    lookup_field = ordering = "slug"
    write_role = Role.OWNER

    def prepare(self, request: ApiRequest) -> None:
        if self.action == "create":
            self.provider = services.prepare_provider(team=request.team, **self.valid())
        else:
            self.trial = try_model(
                team=request.team, model=f"{self.get_object().slug}:{self.valid()['model']}"
            )

    def create(self, request: ApiRequest) -> Response:
        return Response(ProviderSerializer(services.save_provider(provider=self.provider)).data, status=201)

    def update(self, request: ApiRequest, slug: str, partial: bool = False) -> Response:
        provider = self.get_object()
        changed = services.prepare_change(provider=provider, **self.valid(instance=provider, partial=partial))
        return Response(ProviderSerializer(services.save_provider(provider=changed)).data)

    def partial_update(self, request: ApiRequest, slug: str) -> Response:
        return self.update(request, slug, partial=True)

    def destroy(self, request: ApiRequest, slug: str) -> Response:
        services.delete_provider(provider=self.get_object())
        return Response(status=204)

    @extend_schema(description="Makes one small real call.")
    @action(detail=True, methods=["post"], serializer_class=ProviderTrialSerializer)
    def test(self, request: ApiRequest, slug: str) -> Response:
        return Response(ProviderTrialSerializer(self.trial).data)


class PriceViewSet(ListModelMixin, RetrieveModelMixin, TeamViewSet):
    """What the team pays for a model, in US dollars per million tokens. It wins over the price list."""

    queryset = Price.objects.all()
    serializer_class = PriceSerializer
    lookup_field = "id"
    ordering = "model"
    write_role = Role.OWNER

    def create(self, request: ApiRequest) -> Response:
        return Response(
            PriceSerializer(services.create_price(team=request.team, **self.valid())).data, status=201
        )

    def update(self, request: ApiRequest, id: str, partial: bool = False) -> Response:
        price = services.update_price(price=self.get_object(), **self.valid(partial=partial))
        return Response(PriceSerializer(price).data)

    def partial_update(self, request: ApiRequest, id: str) -> Response:
        return self.update(request, id, partial=True)

    def destroy(self, request: ApiRequest, id: str) -> Response:
        services.delete_price(price=self.get_object())
        return Response(status=204)


class DefaultModel(TeamView):
    """The model of every agent that names none."""

    serializer_class = DefaultModelSerializer
    write_role = Role.OWNER

    def get(self, request: ApiRequest) -> Response:
        in_use, notice = describe_default(request.team)
        return Response({"model": request.team.default_model, "in_use": in_use, "notice": notice})

    def put(self, request: ApiRequest) -> Response:
        services.set_default_model(team=request.team, **self.valid())
        return self.get(request)

from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.response import Response

from opc_site.integrations.api import IntegrationViewSet
from opc_site.integrations.models import Destination, Notifier, Webhook
from opc_site.integrations.outbound import deliveries, destinations
from opc_site.teams.access import origin_of
from opc_site.teams.api.base import ApiRequest
from opc_site.teams.models import Role


class WebhookSerializer(serializers.Serializer):
    id = serializers.CharField(read_only=True)
    url = serializers.CharField(max_length=2000)
    name = serializers.CharField(max_length=100, required=False, allow_blank=True)
    events = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)
    active = serializers.BooleanField(required=False)
    created_at = serializers.DateTimeField(read_only=True)


class NewWebhookSerializer(WebhookSerializer):
    secret = serializers.CharField(read_only=True)


class NotifierSerializer(WebhookSerializer):
    url = serializers.CharField(max_length=2000, write_only=True, help_text="An Apprise address.")
    service = serializers.CharField(read_only=True)


class WebhookDeliverySerializer(serializers.Serializer):
    id = serializers.CharField()
    type = serializers.CharField()
    run = serializers.CharField(source="run_id", allow_null=True)
    status = serializers.CharField(help_text="`pending`, `delivered`, `failed` or `skipped`.")
    attempts = serializers.IntegerField()
    outcome = serializers.CharField(help_text="Of the last attempt.")
    body = serializers.CharField()
    created_at = serializers.DateTimeField()
    attempted_at = serializers.DateTimeField(allow_null=True)
    next_attempt_at = serializers.DateTimeField(source="not_before", allow_null=True)


class RequeuedSerializer(serializers.Serializer):
    count = serializers.IntegerField()


class DestinationViewSet(IntegrationViewSet):
    read_role = write_role = Role.OWNER

    def check(self, row: Destination, changes: dict[str, Any]) -> None:
        destinations.prepare_destination(destination=row, origin=origin_of(self.request), **changes)

    def store(self, row: Destination) -> dict[str, str]:
        secret = destinations.save_destination(destination=row)
        return {"secret": secret} if secret else {}

    def remove(self, row: Destination) -> None:
        destinations.delete_destination(destination=row)

    @extend_schema(request=None, responses={202: WebhookDeliverySerializer})
    @action(detail=True, methods=["post"])
    def test(self, request: ApiRequest, pk: str) -> Response:
        """Queues a delivery of the type `test`."""
        delivery = deliveries.send_test(destination=self.get_object())
        return Response(WebhookDeliverySerializer(delivery).data, status=202)

    @extend_schema(responses=WebhookDeliverySerializer(many=True))
    @action(detail=True)
    def deliveries(self, request: ApiRequest, pk: str) -> Response:
        """The newest comes first."""
        return self.log(self.get_object().deliveries.all(), WebhookDeliverySerializer)

    @extend_schema(request=None, responses={202: RequeuedSerializer})
    @action(detail=True, methods=["post"], url_path="redeliver-failed")
    def redeliver_failed(self, request: ApiRequest, pk: str) -> Response:
        return Response({"count": deliveries.redeliver_failed(destination=self.get_object())}, status=202)

    @extend_schema(
        request=None,
        responses={202: WebhookDeliverySerializer},
        parameters=[OpenApiParameter("delivery_id", str, "path")],
    )
    @action(detail=True, methods=["post"], url_path=r"deliveries/(?P<delivery_id>[^/.]+)/redeliver")
    def redeliver(self, request: ApiRequest, pk: str, delivery_id: str) -> Response:
        delivery = get_object_or_404(self.get_object().deliveries, id=delivery_id)
        deliveries.redeliver(delivery=delivery)
        return Response(WebhookDeliverySerializer(delivery).data, status=202)


@extend_schema_view(create=extend_schema(responses={201: NewWebhookSerializer}))
class WebhookViewSet(DestinationViewSet):
    """Addresses to which run and checkpoint events are posted, signed as Standard Webhooks."""

    queryset = Webhook.objects.all()
    serializer_class = WebhookSerializer

    @extend_schema(request=None, responses=NewWebhookSerializer)
    @action(detail=True, methods=["post"], url_path="replace-secret")
    def replace_secret(self, request: ApiRequest, pk: str) -> Response:
        webhook = self.get_object()
        return self.reply(webhook, {"secret": destinations.replace_secret(webhook=webhook)})


class NotifierViewSet(DestinationViewSet):
    """Chats and mailboxes that are told when something waits for a person."""

    queryset = Notifier.objects.all()
    serializer_class = NotifierSerializer

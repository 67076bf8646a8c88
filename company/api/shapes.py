"""A board's rows as the API gives them, and the edits that it takes."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from pydantic import Field
from rest_framework import serializers

from company.calls import ModifyItem, NewItem
from company.editing import phases_for
from company.models import Dependency, Outcome, Report, ReviewCard, WorkItem
from company.phases import Phase
from opc_site.engine.api.shapes import Spelled, schema_of
from opc_site.engine.calls import Part


class OutcomeField(serializers.ChoiceField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(Outcome.choices, read_only=True, allow_null=True, **kwargs)

    def to_representation(self, value: str) -> Any:
        return value or None


class ReviewCardSerializer(serializers.ModelSerializer):
    outcome = OutcomeField(help_text="Null while the review is open.")
    issues = serializers.ListField(child=serializers.CharField())

    class Meta:
        model = ReviewCard
        fields = read_only_fields = ["id", *ReviewCard.public, "turn", "created_at"]


class ReportSerializer(serializers.ModelSerializer):
    files = serializers.ListField(child=serializers.CharField())
    missing_files = serializers.ListField(child=serializers.CharField())
    checks = serializers.ListField(child=serializers.DictField(), help_text="`{check, passed, output}`")

    class Meta:
        model = Report
        fields = read_only_fields = [
            *("id", "revision", "summary", "files", "missing_files", "checks", "created_at")
        ]


class DependencySerializer(serializers.ModelSerializer):
    id = serializers.CharField(source="on_id")
    key = serializers.CharField(source="on.key")

    class Meta:
        model = Dependency
        fields = read_only_fields = ["id", "key", "kind"]


class WorkItemSerializer(serializers.ModelSerializer):
    class Meta:
        model = WorkItem
        fields = read_only_fields = [
            *("id", "key", "title", "role", "kind", "phase", "parent"),
            *("rework_count", "parse_retry_count", "unverified", "revision"),
        ]


class WorkItemDetailSerializer(WorkItemSerializer):
    acceptance = serializers.ListField(child=serializers.CharField())
    checks = serializers.ListField(child=serializers.DictField(), help_text="`{file}` or `{command}`")
    outcome = OutcomeField(help_text="Why it is unverified.")
    depends_on = DependencySerializer(source="dependencies", many=True)
    reports = ReportSerializer(many=True, help_text="All that it has submitted, oldest first.")
    review_cards = ReviewCardSerializer(source="cards", many=True)
    next_phases = serializers.SerializerMethodField(help_text="Those that a person may move it to.")

    class Meta:
        model = WorkItem
        fields = read_only_fields = [
            *WorkItemSerializer.Meta.fields,
            *("run", "brief", "acceptance", "checks", "max_reworks", "cause", "outcome", "last_words"),
            *("depends_on", "reports", "review_cards", "next_phases", "created_at"),
        ]

    @extend_schema_field(serializers.ListField(child=serializers.ChoiceField(Phase.choices)))
    def get_next_phases(self, item: WorkItem) -> list[Phase]:
        return phases_for(item)


class WorkItemFilters(serializers.Serializer):
    phase = serializers.ChoiceField(Phase.choices, required=False)
    role = serializers.CharField(required=False)
    parent = serializers.CharField(required=False)  # type: ignore[assignment]


class ReviewCardFilters(serializers.Serializer):
    work_item = serializers.CharField(required=False)


class Placement(Part):
    parent: str = Field("", max_length=100, description="The id of the item above. The intake, if left out.")


class PhaseChange(Part):
    """A person's move of a work item."""

    phase: Phase
    text: str = Field("", description="The reason, which its agent is told.")


class PhaseChangeSerializer(Spelled):
    @classmethod
    def schema(cls) -> dict[str, Any]:
        return schema_of(PhaseChange)


class NewWorkItemSerializer(Spelled):
    @classmethod
    def schema(cls) -> dict[str, Any]:
        return _unbounded(schema_of(NewItem, **schema_of(Placement)["properties"]))


class WorkItemChangesSerializer(Spelled):
    @classmethod
    def schema(cls) -> dict[str, Any]:
        fields = _unbounded(schema_of(ModifyItem))["properties"]
        return {"type": "object", "properties": {name: fields[name] for name in fields if name != "key"}}


def _unbounded(schema: dict[str, Any]) -> dict[str, Any]:
    """The lengths in a call's schema only guide small models, and bind no person."""
    return {
        name: _unbounded(value) if isinstance(value, dict) else value
        for name, value in schema.items()
        if name not in ("maxLength", "maxItems")
    }

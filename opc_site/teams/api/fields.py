from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from rest_framework.serializers import SlugRelatedField


class TeamSlugField(SlugRelatedField):
    """Refers to one of the caller's team's rows. Another team's is refused as one that does not exist."""

    default_error_messages = {"does_not_exist": _("Your team has nothing here named “{value}”.")}

    def __init__(self, slug_field: str = "slug", team_field: str = "team", **kwargs: Any) -> None:
        self.team_field = team_field
        super().__init__(slug_field, **kwargs)

    def get_queryset(self) -> QuerySet[Any]:
        rows: Any = super().get_queryset()
        return rows.filter(**{self.team_field: self.context["request"].team})

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)

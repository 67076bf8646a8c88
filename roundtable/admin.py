from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from opc_site.engine.admin.base import ReadOnlyAdmin
from opc_site.engine.admin.columns import excerpt, related_lists, run_link
from roundtable.models import Assignment, Contribution, CrossReview, Discussion, Roundtable


@admin.register(Roundtable)
class RoundtableAdmin(ReadOnlyAdmin):
    list_display = ["id", "session", "manager", "seated", "dispatch", "cross_review"]
    list_select_related = ["session", "manager"]
    list_filter = ["dispatch", "cross_review"]
    search_fields = ["session__id__exact", "session__title"]
    readonly_fields = ["seated", related_lists]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).prefetch_related("seats__agent")

    @admin.display(description=_("Seats"))
    def seated(self, roundtable: Roundtable) -> str:
        return ", ".join(seat.agent.slug for seat in roundtable.seats.all())


@admin.register(Discussion)
class DiscussionAdmin(ReadOnlyAdmin):
    list_display = ["id", run_link, "phase", "mode", "round", excerpt("reason"), excerpt("error")]
    list_select_related = ["run__session"]
    list_filter = ["phase", "mode"]
    search_fields = ["run__id__exact", "reason", "error"]
    readonly_fields = [related_lists]


@admin.register(Assignment)
class AssignmentAdmin(ReadOnlyAdmin):
    list_display = ["agent", run_link, "status", "schema_status", excerpt("goal"), excerpt("error")]
    list_select_related = ["agent", "run__session"]
    list_filter = ["status", "schema_status"]
    search_fields = ["run__id__exact", "agent__slug__exact", "goal"]
    readonly_fields = [related_lists]


@admin.register(Contribution)
class ContributionAdmin(ReadOnlyAdmin):
    list_display = ["assignment", run_link, "round", excerpt("summary"), "done"]
    list_select_related = ["assignment__agent", "run__session"]
    search_fields = ["run__id__exact", "summary"]


@admin.register(CrossReview)
class CrossReviewAdmin(ReadOnlyAdmin):
    list_display = ["assignment", run_link, excerpt("agreements"), excerpt("disagreements")]
    list_select_related = ["assignment__agent", "run__session"]
    search_fields = ["run__id__exact"]

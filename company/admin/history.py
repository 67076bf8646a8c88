"""What a company's agents have written, which nobody can change."""

from django.contrib import admin

from company.models import Question, Report
from opc_site.engine.admin.base import ReadOnlyAdmin
from opc_site.engine.admin.columns import excerpt, related_lists, run_link


@admin.register(Report)
class ReportAdmin(ReadOnlyAdmin):
    list_display = ["item", run_link, "revision", excerpt("summary"), "created_at"]
    list_select_related = ["item", "run__session"]
    search_fields = ["run__id__exact", "item__key__exact", "summary"]
    readonly_fields = [related_lists]


@admin.register(Question)
class QuestionAdmin(ReadOnlyAdmin):
    list_display = [excerpt("text"), run_link, "item", "role", "answered", "created_at"]
    list_select_related = ["item", "run__session"]
    list_filter = ["answered"]
    search_fields = ["run__id__exact", "item__key__exact", "text"]

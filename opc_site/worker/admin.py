from django.contrib import admin
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from opc_site.engine.admin.base import ReadOnlyAdmin
from opc_site.worker.models import Shift


@admin.register(Shift)
class ShiftAdmin(ReadOnlyAdmin):
    list_display = ["__str__", "is_current", "turns", "session_id", "started_at", "expires_at"]
    search_fields = ["id__exact", "host"]

    @admin.display(description=_("Lease is current"), boolean=True)
    def is_current(self, shift: Shift) -> bool:
        return shift.expires_at > timezone.now()

    @admin.display(description=_("Turns"))
    def turns(self, shift: Shift) -> str:
        turns = reverse("admin:engine_turn_changelist")
        return format_html('<a href="{}?shift={}">{}</a>', turns, shift.id, _("Running now"))

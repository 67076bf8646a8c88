from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from company.admin.removal import Removable
from company.editing import add_card, delete_card
from company.models import ReviewCard
from opc_site.engine.admin.base import ServiceForm
from opc_site.engine.admin.columns import excerpt, run_link
from opc_site.errors import Conflict


class NewCardForm(ServiceForm):
    def write(self) -> ReviewCard:
        by: Any = self.request.user
        add_card(item=(item := self.cleaned_data["work_item"]), by=by)
        if not (card := item.cards.filter(outcome="").first()):
            raise Conflict(gettext("No review can start in a run that has failed. Retry it first."))
        return card


@admin.register(ReviewCard)
class ReviewCardAdmin(Removable):
    form = NewCardForm
    list_display = ["__str__", run_link, "reviewer", "outcome", excerpt("summary"), "created_at"]
    list_select_related = ["run__session", "work_item"]
    list_filter = ["outcome"]
    search_fields = ["id__exact", "run__id__exact", "work_item__key__exact", "summary"]
    raw_id_fields = ["work_item"]
    removal = _(
        "Deleting an open card ends that review, and its item gets one new card for the same report. "
        "Deleting a closed card undoes nothing that its verdict did."
    )
    removed = _("Deleted")

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """A verdict is its reviewer's. To overrule one, change the item's phase."""
        return False

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["run", *ReviewCard.public, "turn", "created_at"] if obj else ["work_item"]

    def delete_model(self, request: HttpRequest, obj: ReviewCard) -> None:
        by: Any = request.user
        delete_card(card=obj, by=by)

"""Columns and read-only fields that many lists share."""

from typing import Any

from django.contrib import admin
from django.db.models import Model
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext_lazy as _

EXCERPT_CHARACTERS = 100


def excerpt(field: str) -> Any:
    @admin.display(description=field.replace("_", " "))
    def start_of(row: Model) -> str:
        text = str(getattr(row, field))
        return text if len(text) <= EXCERPT_CHARACTERS else f"{text[:EXCERPT_CHARACTERS]}…"

    return start_of


@admin.display(description=_("Cost"), ordering="cost_usd")
def cost(row: Any) -> str:
    return str(_("unknown")) if row.cost_usd is None else f"${row.cost_usd:.4f}"


@admin.display(description=_("Run"))
def run_link(row: Any) -> str:
    return format_html('<a href="{}">{}</a>', reverse("admin:engine_run_change", args=[row.run_id]), row.run)


@admin.display(description=_("See also"))
def related_lists(row: Model) -> str:
    """A link to each list of rows that belong to this one, a mode's own included."""
    links = [
        (
            reverse(f"admin:{options.app_label}_{options.model_name}_changelist"),
            relation.field.name,
            row.pk,
            options.verbose_name_plural,
        )
        for relation in row._meta.related_objects
        if admin.site.is_registered(relation.field.model) and (options := relation.field.model._meta)
    ]
    return format_html_join(" · ", '<a href="{}?{}={}">{}</a>', links)

from typing import Any

from django import forms
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from opc_site.agents.services import agents_of
from opc_site.knowledge.readers import readers_of
from opc_site.teams.models import Team


def agents_field(team: Team, label: StrOrPromise, **more: Any) -> forms.Field:
    agents = agents_of(team).defer("instructions").order_by(Lower("name"))
    return forms.ModelMultipleChoiceField(
        agents, label=label, required=False, widget=forms.CheckboxSelectMultiple, **more
    )


class ReadersForm(forms.Form):
    def __init__(self, data: Any, *, team: Team) -> None:
        super().__init__(data, initial={"agents": readers_of(team)})
        about = _("Each gets the search_knowledge tool, and can read all of the team's notes and documents.")
        self.fields["agents"] = agents_field(team, _("Agents"), help_text=about)


class TitleForm(forms.Form):
    title = forms.CharField(label=_("Title"), max_length=255, help_text=_("Agents cite it by this."))


class NoteForm(TitleForm):
    text = forms.CharField(
        label=_("Text"),
        widget=forms.Textarea({"rows": 16}),
        help_text=_("Markdown. Under headings, a citation can name the section."),
    )

from typing import Any

from django import forms
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _

from company.editor.forms import Text
from opc_site import limits
from opc_site.agents.services import agents_of
from opc_site.teams.models import Team


class LessonForm(forms.Form):
    text = Text(
        label=_("Lesson"),
        rows=3,
        max_length=limits.LESSON_CHARACTERS,
        help_text=_("One or two sentences that say what to do."),
    )
    playbook = forms.BooleanField(
        label=_("In the team's playbook"),
        required=False,
        help_text=_("Every agent of the team is told it, new ones included."),
    )

    def __init__(self, data: Any, *, team: Team, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        agents = agents_of(team).only("slug", "name", "description").order_by(Lower("name"), "id")
        self.fields["agents"] = forms.MultipleChoiceField(
            label=_("Agents"), required=False, choices=[(agent.slug, agent.name) for agent in agents]
        )
        self.chosen = set(self["agents"].value() or ())
        self.agents_offered = sorted(agents, key=lambda agent: agent.slug not in self.chosen)

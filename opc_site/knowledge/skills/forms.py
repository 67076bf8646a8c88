from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from opc_site.agents.models import Skill
from opc_site.knowledge.forms import agents_field
from opc_site.teams.models import Team


class SkillForm(forms.Form):
    name = forms.SlugField(
        label=_("Name"),
        max_length=100,
        allow_unicode=True,
        help_text=_("Letters, digits and hyphens, such as release-notes. It never changes."),
    )
    description = forms.CharField(
        label=_("Description"),
        max_length=4000,
        required=False,
        widget=forms.Textarea({"rows": 2}),
        help_text=_("What it is for, and when to use it. An agent sees only this until it loads the skill."),
    )
    instructions = forms.CharField(label=_("Instructions"), widget=forms.Textarea({"rows": 12}))

    def __init__(self, data: Any, *, team: Team, skill: Skill | None = None) -> None:
        super().__init__(data, initial=vars(skill) | {"agents": skill.agents.all()} if skill else None)
        self.fields["agents"] = agents_field(team, _("Agents that have it"))
        self.fields["name"].disabled = skill is not None

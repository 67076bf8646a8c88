from typing import Any

from django import forms
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _

from opc_site.agents.services import agents_of
from opc_site.teams.models import Team
from opc_site.tools.registry import describe_tools


class GrantForm(forms.Form):
    revoke = forms.BooleanField(label=_("Take these tools away instead"), required=False)

    def __init__(self, data: Any, *, team: Team, initial: dict[str, Any]) -> None:
        super().__init__(data, initial=initial)
        agents = agents_of(team).only("slug", "name", "tools").order_by(Lower("name"), "id")
        self.fields["agents"] = forms.MultipleChoiceField(
            label=_("Agents"),
            choices=[(agent.slug, agent.name) for agent in agents],
            widget=forms.CheckboxSelectMultiple,
            error_messages={"required": _("Choose at least one agent.")},
        )
        self.tools = {tool.name: tool for tool in describe_tools(team)}
        self.fields["tools"] = forms.MultipleChoiceField(
            label=_("Tools"),
            choices=[(name, f"{name} ({tool.risk.label})") for name, tool in self.tools.items()],
            widget=forms.CheckboxSelectMultiple,
            error_messages={"required": _("Choose at least one tool.")},
        )
        self.chosen = set(self["agents"].value() or ())
        self.agents_offered = sorted(agents, key=lambda agent: agent.slug not in self.chosen)

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models.functions import Lower
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from company.models import Role
from opc_site import limits
from opc_site.agents.models import Agent
from opc_site.agents.services import agents_of
from opc_site.teams.models import Team

FIRST_DECIDER = "opc-project-lead"


class Text(forms.CharField):
    """Browsers send a line break as two characters, though they count it as one."""

    def __init__(self, *, rows: int, **kwargs: Any) -> None:
        super().__init__(widget=forms.Textarea({"rows": rows, "cols": 90, "dir": "auto"}), **kwargs)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ChangesForm(forms.BaseForm):
    """Knows what its page first showed, so that a field left alone never undoes someone else's edit."""

    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}

    def remember_shown(self) -> None:
        for field in self.fields.values():
            field.show_hidden_initial = True


class Staffing(forms.Form):
    """A form that chooses one of the team's agents."""

    agent = forms.ChoiceField(
        label=_("Agent"),
        widget=forms.RadioSelect,
        error_messages={
            "required": _("Choose an agent."),
            "invalid_choice": _("That agent has been deleted. Choose another."),
        },
    )

    def offer_agents(self, team: Team) -> None:
        agents = agents_of(team).only("slug", "name", "description").order_by(Lower("name"), "id")
        chosen = self["agent"].value()
        self.agents: list[Agent] = sorted(agents, key=lambda agent: agent.slug != chosen)
        self.offer("agent", [(agent.slug, agent.name) for agent in self.agents])

    def offer(self, name: str, choices: list[tuple[str, str]]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices


class NameForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200)
    description = forms.CharField(
        label=_("Description"), max_length=500, required=False, help_text=_("What it is for, in one line.")
    )


class NewOrganizationForm(NameForm, Staffing):
    def __init__(self, data: Any, *, team: Team) -> None:
        super().__init__(data, initial={"agent": FIRST_DECIDER})
        self.fields["agent"].label = _("Final decider")
        self.fields["agent"].help_text = _(
            "It takes each goal, and delivers the result. Add its reports next."
        )
        self.offer_agents(team)

    def plan(self) -> dict[str, Any]:
        return self.cleaned_data | {"roles": [{"slug": "lead", "agent": self.cleaned_data["agent"]}]}


class SettingsForm(ChangesForm, NameForm):
    max_reworks = forms.IntegerField(
        label=_("Rework limit"),
        min_value=0,
        max_value=100,
        help_text=_("How often a reviewer can send one item back. After that it is closed as unverified."),
    )
    ask_when_unverified = forms.BooleanField(
        label=_("Ask a person instead of closing work as unverified"),
        required=False,
        help_text=_("At the rework limit, or when no verdict can be read, the item waits in your Inbox."),
    )

    def __init__(self, data: Any, *, plan: dict[str, Any]) -> None:
        super().__init__(data, initial=plan)
        self.remember_shown()


class RoleForm(ChangesForm, Staffing):
    title = forms.CharField(
        label=pgettext_lazy("of a role", "Title"),
        max_length=200,
        required=False,
        help_text=_("The agent's name, if left blank."),
    )
    responsibility = Text(
        label=_("Responsibility"),
        rows=4,
        max_length=10_000,
        required=False,
        help_text=_("Its agent is told this, and its manager chooses by the first sentences."),
    )
    reports_to = forms.ChoiceField(
        label=_("Manager"),
        error_messages={"invalid_choice": _("That role has been removed or moved. Choose another.")},
    )
    max_parallel = forms.IntegerField(
        label=_("Items at once"),
        min_value=1,
        max_value=limits.WORK_ITEMS,
        required=False,
        help_text=_("More wait in a queue. Blank is no limit."),
    )
    may_delegate_to = forms.MultipleChoiceField(
        label=_("May also delegate to"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("It can always delegate to its direct reports."),
        error_messages={"invalid_choice": _("The role %(value)s has been removed. Save again without it.")},
    )

    def __init__(self, data: Any, *, team: Team, roles: Sequence[Role], role: dict[str, Any]) -> None:
        """`role` is as the API gives it. One that is being added has no slug."""
        super().__init__(data, initial=role)
        slug = role.get("slug")
        self.offer_agents(team)
        barred = _with_reports(roles, slug) if slug else set()
        self.offer("reports_to", [_choice(each) for each in roles if each.slug not in barred])
        chosen = set(self["may_delegate_to"].value() or ())
        others = sorted(
            (each for each in roles if each.slug != slug), key=lambda each: each.slug not in chosen
        )
        self.others = [(each, each.slug in chosen) for each in others]
        self.offer("may_delegate_to", [_choice(each) for each in others])
        if not role["reports_to"]:
            del self.fields["reports_to"]
        if slug:
            self.remember_shown()

    def shown(self) -> dict[str, str]:
        """For the fields that templates draw themselves: the hidden inputs that say what was first shown."""
        drawn = [self["agent"], self["may_delegate_to"]]
        return {each.name: each.as_hidden(only_initial=True) for each in drawn if "slug" in self.initial}


def _choice(role: Role) -> tuple[str, str]:
    """Titles can repeat, so a slug that says more is shown too."""
    plain = role.title.lower().replace(" ", "-") == role.slug
    return role.slug, role.title if plain else f"{role.title} ({role.slug})"


def _with_reports(roles: Sequence[Role], slug: str) -> set[str]:
    reports = defaultdict(list)
    for role in roles:
        reports[role.reports_to].append(role.slug)
    found = [slug]
    for each in found:
        found.extend(reports[each])
    return set(found)

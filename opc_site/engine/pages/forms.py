from decimal import Decimal
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from opc_site import limits
from opc_site.engine.models import WritePolicy
from opc_site.engine.modes import SessionSettings
from opc_site.engine.pages.takers import TAKERS, Taker
from opc_site.engine.steering import clean_text
from opc_site.errors import TooLarge
from opc_site.teams.models import Team

OPTIONS = ("write_policy", "budget_usd", "budget_tokens")


class MessageField(forms.Field):
    default_error_messages = {"required": _("Write a message.")}

    def to_python(self, value: Any) -> str:
        try:
            return clean_text(value or "")
        except TooLarge as error:
            raise ValidationError(str(error)) from None


class MessageForm(forms.Form):
    upload_bytes = limits.UPLOAD_BYTES

    text = MessageField()


class GoalForm(MessageForm):
    """`taker` is "{group}:{slug}" for a choice of its own, or "{group}" beside a field of that name."""

    taker = forms.CharField(error_messages={"required": _("Choose who takes it.")})
    write_policy = forms.ChoiceField(
        label=_("Write policy"), choices=[("", _("Default")), *WritePolicy.choices], required=False
    )
    budget_usd = forms.DecimalField(label=_("Budget in dollars"), min_value=Decimal(0), required=False)
    budget_tokens = forms.IntegerField(label=_("Budget in tokens"), min_value=1, required=False)

    def __init__(self, *args: Any, team: Team, asked: QueryDict) -> None:
        super().__init__(*args)
        self.found = {name: {taker.slug: taker for taker in each.find(team)} for name, each in TAKERS.items()}
        self.picked = self.data if self.is_bound else asked
        offered = [(name, slug) for name, takers in self.found.items() for slug in takers]
        wanted = [(name, slug) for name, slug in offered if asked.get(name) == slug]
        for name, slug in (wanted or offered)[:1]:
            self.initial["taker"] = name if TAKERS[name].label else f"{name}:{slug}"

    def clean_taker(self) -> Taker:
        name, _colon, slug = self.cleaned_data["taker"].partition(":")
        if taker := self.found.get(name, {}).get(slug or self.data.get(name, "")):
            return taker
        raise ValidationError(_("That choice no longer exists. Choose who takes it."))

    def groups(self) -> list[dict[str, Any]]:
        """Those that share a choice come last."""
        return [
            {
                "takers": each,
                "picked": self.picked.get(each.name),
                "choices": [(taker, _defaults(taker)) for taker in self.found[each.name].values()],
            }
            for each in sorted(TAKERS.values(), key=lambda each: bool(each.label))
            if self.found[each.name]
        ]

    def options(self) -> list[forms.BoundField]:
        return [self[name] for name in OPTIONS]

    def has_options(self) -> bool:
        return any(self[name].value() for name in OPTIONS)

    def settings(self) -> dict[str, Any]:
        given = {name: value for name in OPTIONS if (value := self.cleaned_data[name]) not in (None, "")}
        return {**self.cleaned_data["taker"].settings, **given}


def _defaults(taker: Taker) -> dict[str, Any]:
    """What each option is if it is left alone."""
    values = {name: taker.settings.get(name, SessionSettings.model_fields[name].default) for name in OPTIONS}
    return values | {"write_policy": WritePolicy(values["write_policy"]).label}

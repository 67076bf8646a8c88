"""The services check the limits of these values, so the forms only read them."""

from decimal import Decimal
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from opc_site.engine.models import WritePolicy


class DollarField(forms.DecimalField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=0, **options)

    def prepare_value(self, value: Any) -> Any:
        """Without the nine decimal places that are stored."""
        return f"{value.normalize():f}" if isinstance(value, Decimal) else value


class RulesForm(forms.Form):
    """What sessions and saved settings have in common."""

    write_policy = forms.ChoiceField(
        label=_("Write policy"),
        choices=WritePolicy.choices,
        help_text=_("When an agent must wait for a person before it uses a tool that changes something."),
    )
    budget_usd = DollarField(label=_("US dollars for each run"))
    budget_tokens = forms.IntegerField(label=_("Tokens for each run"), min_value=1)
    max_calls = forms.IntegerField(label=_("Model calls in one turn"), min_value=1)


class SessionForm(RulesForm):
    title = forms.CharField(label=_("Title"), max_length=200, required=False)


class TeamBudgetForm(forms.Form):
    budget_usd = DollarField(label=_("US dollars a month"), required=False)
    budget_tokens = forms.IntegerField(label=_("Tokens a month"), min_value=1, required=False)

from django import forms
from django.utils.translation import gettext_lazy as _

from opc_site.agents.forms import MODEL_INPUT


class ForkForm(forms.Form):
    instruction = forms.CharField(
        label=_("What should be different?"),
        required=False,
        widget=forms.Textarea({"rows": 4, "dir": "auto", "autofocus": True}),
        help_text=_("It is added to the turn's prompt, and takes priority over it."),
    )
    model = forms.CharField(
        label=_("Another model"),
        required=False,
        widget=MODEL_INPUT,
        help_text=_("As provider:name. This agent keeps it in the fork, and is not changed elsewhere."),
    )
    every_agent = forms.BooleanField(label=_("Give that model to every agent in the fork"), required=False)

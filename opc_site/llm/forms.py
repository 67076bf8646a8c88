"""What people type. The rules are in the services."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from opc_site.llm.models import Kind

PLAIN = {"autocomplete": "off", "autocapitalize": "none", "spellcheck": "false"}


class ModelName(forms.CharField):
    def __init__(self, *, example: str = "", **kwargs: Any) -> None:
        attributes = {**PLAIN, "placeholder": example} if example else PLAIN
        super().__init__(max_length=200, widget=forms.TextInput(attributes), **kwargs)


class DefaultModelForm(forms.Form):
    model = ModelName(
        label=_("Model"),
        required=False,
        example="provider:name",
        help_text=_("Leave it blank to use the server's own choice."),
    )


class TrialForm(forms.Form):
    model = ModelName(label=_("Model"), help_text=_("As the provider names it. On Azure, the deployment."))


class ProviderForm(forms.Form):
    kind = forms.ChoiceField(label=_("Kind"), choices=Kind.choices)
    slug = forms.SlugField(
        label=_("Name"),
        max_length=50,
        widget=forms.TextInput(PLAIN),
        help_text=_("Agents choose its models as name:model. Letters, digits and hyphens."),
    )
    api_key = forms.CharField(
        label=_("API key"),
        required=False,
        empty_value=None,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("Stored encrypted, and never shown again. Your own server may need none."),
    )
    remove_key = forms.BooleanField(label=_("Remove the stored key"), required=False)
    base_url = forms.CharField(
        label=_("Address"),
        required=False,
        max_length=500,
        widget=forms.TextInput({**PLAIN, "inputmode": "url"}),
        help_text=_("Not needed for OpenAI, Anthropic or Gemini. Such as https://openrouter.ai/api/v1."),
    )
    concurrency = forms.IntegerField(label=_("Calls at once"), initial=64, min_value=1)
    window = forms.IntegerField(
        label=_("Context window"), required=False, help_text=_("In tokens. Left blank, OPC finds it out.")
    )
    max_output = forms.IntegerField(
        label=_("Longest reply"), required=False, help_text=_("In tokens, reasoning included.")
    )
    schema_mode = forms.TypedChoiceField(
        label=_("Results"),
        required=False,
        choices=[("", _("What suits the kind")), (False, _("As tool calls")), (True, _("By JSON schema"))],
        coerce=lambda value: value == "True",
        empty_value=None,
        help_text=_("A JSON schema keeps small models on track. Ollama uses it unless you say otherwise."),
    )

    ADVANCED = ("concurrency", "window", "max_output", "schema_mode")

    def __init__(self, *args: Any, provider: Any = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if provider:
            del self.fields["slug"]
            self.initial = {name: getattr(provider, name) for name in ("kind", "base_url", *self.ADVANCED)}
        if provider and provider.has_key:
            self.fields["api_key"].help_text = _("A key is stored. Leave this blank to keep it.")
        else:
            del self.fields["remove_key"]

    @property
    def basic(self) -> list[forms.BoundField]:
        return [field for field in self if field.name not in self.ADVANCED]

    @property
    def advanced(self) -> list[forms.BoundField]:
        return [self[name] for name in self.ADVANCED]

    @property
    def advanced_errors(self) -> bool:
        return any(name in self.errors for name in self.ADVANCED)

    def values(self) -> dict[str, Any]:
        """The arguments for the service."""
        values = dict(self.cleaned_data)
        if values.pop("remove_key", False):
            values["api_key"] = values["api_key"] or ""
        if values["schema_mode"] is None:
            values["schema_mode"] = values["kind"] == Kind.OLLAMA
        return values


class PriceForm(forms.Form):
    model = ModelName(label=_("Model"), example="provider:name")
    input_usd = forms.DecimalField(label=_("Input"), min_value=0)
    output_usd = forms.DecimalField(label=_("Output"), min_value=0)
    cached_usd = forms.DecimalField(
        label=_("Cached input"), min_value=0, required=False, help_text=_("As input, if left blank.")
    )
    cache_write_usd = forms.DecimalField(
        label=_("Cache write"), min_value=0, required=False, help_text=_("As input, if left blank.")
    )

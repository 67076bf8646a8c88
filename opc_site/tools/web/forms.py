from django import forms
from django.utils.translation import gettext_lazy as _

from opc_site.tools.models import SearchProvider, WebSearch


class WebSearchForm(forms.Form):
    provider = forms.ChoiceField(label=_("Provider"), choices=SearchProvider.choices)
    key = forms.CharField(
        label=_("API key"),
        required=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text=_("It is stored encrypted, and never shown again. SearXNG needs none."),
    )
    url = forms.CharField(
        label=_("URL"),
        required=False,
        widget=forms.URLInput,
        help_text=_("Where your SearXNG runs. For Brave Search and Tavily, leave it empty."),
    )

    def adapt_to(self, setting: WebSearch) -> None:
        self.initial.update(provider=setting.provider, url=setting.url)
        if setting.encrypted_key:
            self.fields["key"].help_text = _("A key is stored. Leave this empty to keep it.")

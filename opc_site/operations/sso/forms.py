from django import forms
from django.utils.translation import gettext_lazy as _


class ConnectForm(forms.Form):
    password = forms.CharField(
        label=_("Your password in OPC"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

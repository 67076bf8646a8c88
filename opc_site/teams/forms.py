from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.password_validation import validate_password
from django.utils.translation import gettext_lazy as _

from opc_site.teams.models import Role, User

PASSWORD_HELP = _("At least 8 characters.")


class NewAccountForm(forms.Form):
    username = auth_forms.UsernameField(
        label=_("Username"), max_length=150, widget=forms.TextInput({"autofocus": True})
    )
    password = forms.CharField(
        label=_("Password"),
        strip=False,
        help_text=PASSWORD_HELP,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )

    def clean_password(self) -> str:
        password = self.cleaned_data["password"]
        validate_password(password, User(username=self.cleaned_data.get("username", "")))
        return password


class SetupForm(NewAccountForm):
    team_name = forms.CharField(label=_("Team name"), max_length=100, required=False)


class SignInForm(auth_forms.AuthenticationForm):
    error_messages = {
        **auth_forms.AuthenticationForm.error_messages,
        "invalid_login": _("That username and password do not match."),
    }


class PasswordForm(auth_forms.PasswordChangeForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["old_password"].label = _("Current password")
        self.fields["old_password"].widget.attrs["autofocus"] = False
        self.fields["new_password1"].help_text = PASSWORD_HELP
        self.fields["new_password2"].label = _("New password again")
        self.fields["new_password2"].help_text = ""


class ForgottenForm(forms.Form):
    name = forms.CharField(
        label=_("Username or email address"), max_length=254, widget=forms.TextInput({"autofocus": True})
    )


class ResetForm(forms.Form):
    password = forms.CharField(
        label=_("New password"),
        strip=False,
        help_text=PASSWORD_HELP,
        widget=forms.PasswordInput({"autocomplete": "new-password", "autofocus": True}),
    )

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data)
        self.fields["password"].validators.append(partial(validate_password, user=user))


class EmailForm(forms.Form):
    """It takes the password, since whoever sets the address can reset that."""

    email = forms.EmailField(label=_("Email address"), max_length=254, required=False)
    password = forms.CharField(
        label=_("Your password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, user: User, data: Any) -> None:
        super().__init__(data, initial={"email": user.email})
        self.user = user

    def clean_password(self) -> None:
        if not self.user.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError(_("That is not your password."))


class LanguageForm(forms.Form):
    language = forms.ChoiceField(
        label=_("Show pages in"),
        choices=[("", _("The browser's language")), *settings.LANGUAGES],
        required=False,
    )


class TeamForm(forms.Form):
    name = forms.CharField(label=_("Team name"), max_length=100)


class InvitationForm(forms.Form):
    note = forms.CharField(label=_("Who it is for"), max_length=100, required=False)
    role = forms.ChoiceField(label=_("Role"), choices=Role.choices, initial=Role.MEMBER)


class TokenForm(forms.Form):
    name = forms.CharField(
        label=_("Token name"),
        max_length=100,
        widget=forms.TextInput({"placeholder": _("What will use it?"), "autocomplete": "off"}),
    )

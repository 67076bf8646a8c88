import shlex
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from opc_site.tools.mcp.catalog import Entry
from opc_site.tools.models import McpServer
from opc_site.tools.tool import Effect, Risk


class SecretsArea(forms.Textarea):
    """Like a password box, it never shows what was sent."""

    def format_value(self, value: Any) -> None:
        return None


class SecretsField(forms.CharField):
    """Lines of a name, a separator and a value. Left empty it gives None, which keeps what is stored."""

    def __init__(self, separator: str, example: str, **kwargs: Any) -> None:
        self.separator, self.example = separator, example
        attrs = {
            "rows": 3,
            "placeholder": example,
            "autocomplete": "off",
            "spellcheck": "false",
            "class": "mono",
        }
        super().__init__(required=False, widget=SecretsArea(attrs), **kwargs)

    def clean(self, value: Any) -> dict[str, str] | None:
        lines = [line.partition(self.separator) for line in super().clean(value).split("\n") if line.strip()]
        if not all(separator for _name, separator, _secret in lines):
            raise forms.ValidationError(_("Write one to a line, as in %s") % self.example)
        return {name.strip(): secret.strip() for name, _separator, secret in lines} or None


class CommandField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return shlex.join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        try:
            return shlex.split(super().clean(value))
        except ValueError:
            raise forms.ValidationError(_("Close every quotation mark, and end with no backslash.")) from None


class ServerForm(forms.Form):
    slug = forms.CharField(
        label=_("Name"), max_length=40, help_text=_("A server named docs gives tools such as docs__search.")
    )
    url = forms.CharField(
        label=_("URL"),
        required=False,
        widget=forms.URLInput({"placeholder": "https://example.com/mcp"}),
        help_text=_("Its streamable HTTP endpoint."),
    )
    headers = SecretsField(
        ":",
        "Authorization: Bearer TOKEN",
        label=_("Secret headers"),
        help_text=_("One to a line. They are stored encrypted, and never shown again."),
    )
    command = CommandField(
        label=_("Command"),
        required=False,
        widget=forms.TextInput({"class": "mono", "spellcheck": "false"}),
        help_text=_(
            "It runs on OPC's machine with no sandbox and no shell. "
            "With {workspace} in an argument, each session gets a copy for its own folder."
        ),
    )
    env = SecretsField(
        "=",
        "API_KEY=TOKEN",
        label=_("Secret variables"),
        help_text=_("One to a line. They are stored encrypted, and never shown again."),
    )
    remove_secrets = forms.BooleanField(label=_("Remove the stored secrets"), required=False)
    trusted = forms.BooleanField(
        label=_("Trust what it says about its tools"),
        required=False,
        help_text=_("A tool that it calls harmless then runs without asking. Otherwise every tool is R3."),
    )
    startup_timeout_seconds = forms.IntegerField(label=_("Seconds to start"))
    call_timeout_seconds = forms.IntegerField(label=_("Seconds for one call"))

    def adapt_to(self, server: McpServer) -> None:
        shown = ("slug", "url", "command", "trusted", "startup_timeout_seconds", "call_timeout_seconds")
        self.initial.update({name: getattr(server, name) for name in shown})
        self.fields["slug"].disabled = not server._state.adding
        if server.secret_names:
            stored = _("Stored: %s. Leave this empty to keep them, or enter them all again.")
            self.fields["headers" if server.url else "env"].help_text = stored % ", ".join(
                server.secret_names
            )

    def secrets_were_typed(self) -> bool:
        return any(self.data.get(name) for name in ("headers", "env"))

    def changes(self) -> dict[str, Any]:
        """The arguments for `prepare_server`."""
        changes = dict(self.cleaned_data)
        if changes.pop("remove_secrets", False):
            changes |= {name: changes.get(name) or {} for name in ("headers", "env")}
        return changes


def server_form(data: Any, server: McpServer, *, is_command: bool) -> ServerForm:
    """The form for one kind of server."""
    form = ServerForm(data)
    form.adapt_to(server)
    form.fields["command" if is_command else "url"].required = True
    for name in ("url", "headers") if is_command else ("command", "env"):
        del form.fields[name]
    if not server.secret_names:
        del form.fields["remove_secrets"]
    return form


class RatingForm(forms.Form):
    effect = forms.ChoiceField(required=False)
    risk = forms.TypedChoiceField(required=False, coerce=int, empty_value=None)

    def __init__(self, data: Any, entry: Entry) -> None:
        tool = entry.tool
        super().__init__(data, prefix=tool.id, initial={"effect": tool.effect, "risk": tool.risk})
        self.entry = entry
        for name, choices, default, label in (
            ("effect", Effect.choices, entry.default.effect, _("Effect of %s")),
            ("risk", Risk.choices, entry.default.risk, _("Risk of %s")),
        ):
            field: Any = self.fields[name]
            field.choices = [("", _("%s (default)") % default.label), *choices]
            field.widget.attrs["aria-label"] = label % entry.name

    def was_changed(self) -> bool:
        """A tool that was listed after the page was drawn is not in the request, and keeps its rating."""
        return self.add_prefix("risk") in self.data and self.cleaned_data != self.initial

"""The two steps of an import by upload, for the pages and the admin alike."""

from datetime import timedelta
from typing import Any

from django import forms
from django.core import signing
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _
from pydantic import NonNegativeInt, TypeAdapter
from pydantic import ValidationError as BadShape

from company.exchange.bundle import Bundle
from company.exchange.importing import Existing
from company.exchange.reading import read_source
from company.exchange.sources import Source
from opc_site import limits
from opc_site.errors import TooLarge
from opc_site.teams.models import Team

PREVIEW_LIFE = timedelta(days=1)


class Files(forms.FileInput):
    allow_multiple_selected = True


class UploadForm(forms.Form):
    file = forms.Field(
        label=_("Files or a zip"), widget=Files, error_messages={"required": _("Choose a file or a folder.")}
    )
    # Django drops the folders from an upload's name, so a script sends a folder as one file and this list.
    parts = forms.CharField(required=False, widget=forms.HiddenInput)

    def clean_parts(self) -> list[tuple[str, int]]:
        try:
            return TypeAdapter(list[tuple[str, NonNegativeInt]]).validate_json(
                self.cleaned_data["parts"] or "[]"
            )
        except BadShape:
            raise ValidationError(_("The folder did not arrive whole. Choose it again.")) from None

    def read(self) -> Bundle:
        source = Source()
        for upload in self.cleaned_data["file"]:
            if self.cleaned_data["parts"]:
                source.add_joined(upload, self.cleaned_data["parts"])
            else:
                source.add_file(upload.name, upload)
        return read_source(source)


class ConfirmForm(forms.Form):
    """It carries the bundle, so the server keeps nothing, and what is imported is what was previewed."""

    bundle = forms.CharField(widget=forms.HiddenInput)
    existing = forms.ChoiceField(
        label=_("The team has different ones with the same slugs"),
        choices=Existing.choices,
        widget=forms.RadioSelect,
    )

    @classmethod
    def offering(cls, bundle: Bundle, *, team: Team) -> "ConfirmForm":
        signed = signing.dumps(bundle.model_dump(), salt=_salt(team), compress=True)
        if len(signed) > limits.FORM_BYTES - 1000:
            raise TooLarge(_("This is too large to preview. Import it in parts, or with `opc import`."))
        return cls(initial={"bundle": signed, "existing": Existing.KEEP})

    def confirmed(self, team: Team) -> dict[str, Any]:
        """The arguments for `import_bundle`."""
        try:
            if not self.is_valid():
                raise signing.BadSignature
            values = signing.loads(self.cleaned_data["bundle"], salt=_salt(team), max_age=PREVIEW_LIFE)
        except signing.BadSignature:
            raise ValidationError(
                _("This preview has expired, or was for another team. Choose the files again.")
            ) from None
        existing = self.cleaned_data["existing"]
        return {"team": team, "bundle": Bundle.model_validate(values), "existing": existing}


def _salt(team: Team) -> str:
    return f"import:{team.id}"

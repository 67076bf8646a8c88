from collections.abc import Callable

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from opc_site.errors import TooLarge


def save_each(request: HttpRequest, save: Callable[[UploadedFile], object]) -> None:
    """Takes what a `{% drop_zone %}` sent. A file that is refused does not keep the others out."""
    if not (uploads := request.FILES.getlist("files")):
        raise ValidationError(_("Choose at least one file."))
    saved = 0
    for upload in uploads:
        try:
            save(upload)
            saved += 1
        except (TooLarge, ValidationError) as error:
            reason = " ".join(error.messages) if isinstance(error, ValidationError) else error
            text = _("%(name)s was not uploaded. %(reason)s") % {"name": upload.name, "reason": reason}
            messages.error(request, text)
    if saved:
        messages.success(request, ngettext("%d file uploaded.", "%d files uploaded.", saved) % saved)

"""The text of an uploaded file."""

from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.errors import TooLarge
from opc_site.tools.workspace.decoding import NotText
from opc_site.tools.workspace.documents import loose_text
from opc_site.tools.workspace.uploads import safe_name, within_limit

# Past this share of its characters, a file is in an encoding such as GBK, and no search would find it.
MOST_UNREADABLE = 0.1


@dataclass(frozen=True)
class Upload:
    name: str
    text: str


def read_upload(file: UploadedFile) -> Upload:
    """Slow for a long document, so call it outside any transaction."""
    name = safe_name(file.name or "")
    try:
        text = loose_text(name, within_limit(file.chunks()), characters=limits.KNOWLEDGE_BYTES + 1)
    except NotText as reason:
        advice = _("It %(reason)s. OPC reads text, Markdown, CSV, PDF, .docx and .xlsx files.")
        raise ValidationError(advice % {"reason": reason}) from None
    if len(text.encode()) > limits.KNOWLEDGE_BYTES:
        megabytes = limits.KNOWLEDGE_BYTES // limits.MB
        raise TooLarge(_("A document can have at most %d MB of text. Split it.") % megabytes)
    if not text.strip():
        raise ValidationError(_("The file is empty."))
    if text.count("\ufffd") > len(text) * MOST_UNREADABLE:
        raise ValidationError(_("Much of its text cannot be read. Save it as UTF-8, and upload it again."))
    return Upload(name, text)

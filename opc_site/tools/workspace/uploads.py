import re
import unicodedata
from collections.abc import Iterable, Iterator

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.errors import TooLarge
from opc_site.tools.tool import Outcome
from opc_site.tools.workspace import paths
from opc_site.tools.workspace.store import Store
from opc_site.tools.workspace.writing import existing, install

NAME_BYTES = 255
# Control characters, line separators, halves of characters, and the marks that make a name read backwards.
MISLEADING = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe_name(name: str) -> str:
    last = name.replace("\\", "/").rpartition("/")[2]
    # macOS sends accents as separate characters, which a model would not type back.
    safe = unicodedata.normalize("NFC", MISLEADING.sub("_", last)).strip()
    if not safe.strip(".") or len(safe.encode()) > NAME_BYTES:
        raise ValidationError(_("Rename the file: its name must have 1 to 255 bytes, and not only dots."))
    return safe


def save_upload(store: Store, name: str, chunks: Iterable[bytes]) -> Outcome:
    path = safe_name(name)
    store.create()
    # A slow sender must not hold the lock.
    digest = store.keep(within_limit(chunks))
    try:
        with store.locked(), existing(store, path) as current:
            return install(store, path, digest, current, text=path)
    except paths.BadPath:
        message = _("Rename the file: the workspace has a folder or a link called %(name)s.")
        raise ValidationError(message, params={"name": path}) from None


def within_limit(chunks: Iterable[bytes]) -> Iterator[bytes]:
    size = 0
    for chunk in chunks:
        size += len(chunk)
        if size > limits.UPLOAD_BYTES:
            message = _("A file can have at most %(limit)d MB. Split it, or upload a part.")
            raise TooLarge(message % {"limit": limits.UPLOAD_BYTES // limits.MB})
        yield chunk

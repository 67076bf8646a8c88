"""What a write or an edit makes of a file. The tools and the previews for approvals both come here.

Models see every file as text with "\\n", so the file's own encoding and line ends are kept for them.
"""

import io
import os
from abc import ABC, abstractmethod
from bisect import bisect_left

from pydantic import BaseModel, Field

from opc_site import limits
from opc_site.text import storable
from opc_site.tools.tool import ToolError
from opc_site.tools.workspace.decoding import SAMPLE_BYTES, NotText, decode, detect
from opc_site.tools.workspace.documents import document_kind


class Revision(BaseModel, ABC):
    path: str

    @abstractmethod
    def apply(self, current: io.FileIO | None) -> bytes:
        """The file's next content."""


class WriteFile(Revision):
    content: str

    def apply(self, current: io.FileIO | None) -> bytes:
        _check_size(len(self.content))
        text = storable(self.content)
        sample = os.pread(current.fileno(), SAMPLE_BYTES, 0) if current else b""
        try:
            mark, encoding = _text_format(self.path, sample)
        except NotText:
            return text.encode()
        if "\r" not in text:
            text = text.replace("\n", _line_end(decode(sample)))
        try:
            return mark + text.encode(encoding)
        except UnicodeEncodeError:
            return text.encode()


class EditFile(Revision):
    old: str = Field(description="Exact text, found once")
    new: str

    def apply(self, current: io.FileIO | None) -> bytes:
        if current is None:
            raise ToolError(f"{self.path} does not exist. Create it with write_file.")
        size = os.fstat(current.fileno()).st_size
        _check_size(max(size, len(self.new)))
        content = os.pread(current.fileno(), size, 0)
        try:
            mark, encoding = _text_format(self.path, content)
            # Bytes that are no character go back into the file as they came.
            errors = "surrogateescape" if encoding in ("utf-8", "cp1252") else "surrogatepass"
            return mark + self._replace(content[len(mark) :].decode(encoding, errors)).encode(
                encoding, errors
            )
        except NotText as reason:
            raise ToolError(f"{self.path} {reason}, so it cannot be edited.") from None
        except UnicodeError:
            raise ToolError(
                f"This edit does not fit the file's encoding, {encoding}. Use write_file."
            ) from None

    def _replace(self, text: str) -> str:
        plain, old = _plain(text), _plain(self.old)
        if not old:
            raise ToolError("old is empty. Give the text to replace, or use write_file.")
        found = plain.find(old)
        if found < 0:
            raise ToolError(f"old is not in {self.path}, which may have changed. Read it, and copy exactly.")
        if plain.find(old, found + 1) >= 0:
            raise ToolError(f"old is in {self.path} more than once. Include more of the text around it.")
        start, end = _original_position(text, found), _original_position(text, found + len(old))
        line_end = _line_end(text[start:end] if "\n" in old else text)
        return text[:start] + _plain(storable(self.new)).replace("\n", line_end) + text[end:]


REVISIONS: dict[str, type[Revision]] = {"write_file": WriteFile, "edit_file": EditFile}


def _check_size(size: int) -> None:
    if size > limits.EDIT_BYTES:
        raise ToolError(f"File tools write and edit at most {limits.EDIT_BYTES // limits.MB} MB.")


def _text_format(path: str, content: bytes) -> tuple[bytes, str]:
    if document_kind(path, content):
        raise NotText("is a document and not plain text")
    return detect(content)


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _line_end(text: str) -> str:
    """The line end that `text` uses most."""
    pairs = text.count("\r\n")
    counts = {"\n": text.count("\n") - pairs, "\r\n": pairs, "\r": text.count("\r") - pairs}
    return max(counts, key=counts.__getitem__)


def _original_position(text: str, position: int) -> int:
    """Where in `text` the character at `position` of its plain form is."""
    candidates = range(position, position + text.count("\r\n") + 1)
    return position + bisect_left(candidates, position, key=lambda at: at - text.count("\r\n", 0, at + 1))

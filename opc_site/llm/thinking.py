"""Keeps what a model writes between <think> tags out of its text."""

import re

OPEN, CLOSE = "<think>", "</think>"
# Some chat templates write the opening tag into the prompt, so that only the closing one is streamed.
UNOPENED = re.compile(r"</think>(\n\n|\s*(?=\{|```))|^</think>\n", re.MULTILINE)


class ThinkFilter:
    """A tag counts at the start of a line outside code, so that an answer can still speak of such tags."""

    def __init__(self) -> None:
        self._held = ""
        self._inside = False
        self._line = ""
        self._fenced = False
        self._just_closed = False

    def feed(self, piece: str) -> str:
        """The part of the text so far that is now known to be visible."""
        if len(self._line) >= 8 and not (self._held or self._inside or self._just_closed or "\n" in piece):
            return piece
        text, shown, at = self._held + piece, [], 0
        self._held = ""
        while at < len(text):
            if self._inside:
                if (end := text.find(CLOSE, at)) < 0:
                    self._held = text[max(at, len(text) - len(CLOSE)) :]
                    break
                at, self._inside, self._just_closed = end + len(CLOSE), False, True
                continue
            end = text.find("\n", at) + 1 or len(text)
            if not self._line and not self._fenced:
                start = text[at : at + 16].lstrip(" ")
                if start.startswith(OPEN):
                    at, self._inside = text.index(OPEN, at) + len(OPEN), True
                    continue
                if len(text) - at < 16 and OPEN.startswith(start):
                    self._held = text[at:]
                    break
            shown.append(self._show(text[at:end]))
            at = end
        return "".join(shown)

    def close(self) -> str:
        return "" if self._inside else self._held

    def _show(self, part: str) -> str:
        if self._just_closed:
            part = part.lstrip()
            self._just_closed = not part
        if len(self._line) < 8:
            self._line += part[:8]
        if part.endswith("\n"):
            self._fenced ^= self._line.lstrip().startswith("```")
            self._line = ""
        return part


def drop_unopened(text: str) -> str:
    if CLOSE in text and OPEN not in text and (found := UNOPENED.search(text)):
        return text[found.end() :].lstrip()
    return text

"""Writes to the terminal. Text from models and tools cannot send it commands."""

import re
import sys

# Control characters but for tab and newline, and the marks that reorder what is shown around them.
UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    return UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def show(text: str) -> None:
    """A command's result, on stdout."""
    encoding = sys.stdout.encoding
    print(harmless(text).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def tell(text: str) -> None:
    """Everything else, on stderr."""
    print(harmless(text), file=sys.stderr, flush=True)

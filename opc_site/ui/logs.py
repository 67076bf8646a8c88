import logging
import re

ONE_TIME_LINK = re.compile(r"(/(?:setup|inbound|join|reset)/)[\w-]{16,}")
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


class Formatter(logging.Formatter):
    """Only a record's first line starts at the margin, so quoted text cannot pass for a record."""

    def format(self, record: logging.LogRecord) -> str:
        text = ONE_TIME_LINK.sub(r"\1[hidden]", super().format(record))
        return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text).replace("\n", "\n    ")

import json
import logging
import re
from datetime import UTC, datetime

from opc_site.logs import facts_of

ONE_TIME_LINK = re.compile(r"(/(?:setup|inbound|join|reset)/)[\w-]{16,}")
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


class Formatter(logging.Formatter):
    """Only a record's first line starts at the margin, so quoted text cannot pass for a record."""

    def format(self, record: logging.LogRecord) -> str:
        text = ONE_TIME_LINK.sub(r"\1[hidden]", super().format(record))
        return CONTROL.sub(lambda match: ascii(match[0])[1:-1], text).replace("\n", "\n    ")

    def formatMessage(self, record: logging.LogRecord) -> str:
        facts = " ".join(f"{name}={value}" for name, value in facts_of(record).items())
        return super().formatMessage(record) + (f" [{facts}]" if facts else "")


class JsonFormatter(logging.Formatter):
    """One object a line."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            **facts_of(record),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return ONE_TIME_LINK.sub(r"\1[hidden]", json.dumps(line, default=str))

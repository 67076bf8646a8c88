"""What OPC's commands share: a refusal is one message, with no traceback."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError
from django.db import DatabaseError

from opc_site.cli.database import explain
from opc_site.cli.terminal import tell
from opc_site.errors import Conflict, TooLarge


class OpcCommand(BaseCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        with refusals():
            return super().execute(*args, **options)


@contextmanager
def refusals() -> Iterator[None]:
    try:
        yield
    except (CommandError, Conflict, TooLarge) as error:
        tell(str(error))
    except ValidationError as error:
        tell(" ".join(error.messages))
    except DatabaseError as error:
        tell(explain(error))
    else:
        return
    sys.exit(1)

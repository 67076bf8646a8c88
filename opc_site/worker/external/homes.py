"""Each thread's program has a home of its own, which goes when the session does."""

import shutil
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

from opc_site.engine.models import Session


def make_home(session_id: str, thread_id: str) -> Path:
    home = _homes(session_id) / thread_id
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    (home / "tmp").mkdir(exist_ok=True)
    return home


def session_deleted(*, instance: Session, **_signal: Any) -> None:
    transaction.on_commit(partial(shutil.rmtree, _homes(instance.id), ignore_errors=True))


def _homes(session_id: str) -> Path:
    return settings.OPC_HOME / "programs" / session_id

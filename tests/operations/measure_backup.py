"""Processor time and memory of the commands, on a small database and a large one.

uv run python -m tests.operations.measure_backup
"""

import os
import sys
from pathlib import Path

from tests.support.server import Site

FILL = """
from datetime import timedelta
from django.db import transaction
from django.utils import timezone
from opc_site.engine.models import Event, Run, Session
from opc_site.teams.models import Team
from opc_site.tools.workspace import Workspace

team, then = Team.objects.get(), timezone.now() - timedelta(days=100)
with transaction.atomic():
    for n in range({runs}):
        limits = dict(budget_tokens=1, budget_usd=1)
        session = Session.objects.create(team=team, mode="roundtable", max_calls=1, active_at=then, **limits)
        ended = dict(status="completed", finished_at=then, last_seq=200, goal="Why?", answer="So. " * 500)
        run = Run.objects.create(session=session, team=team, number=1, **ended, **limits)
        data = dict(id=run.id, text="word " * 40)
        Event.objects.bulk_create(Event(run=run, seq=s + 1, type="x", data=data, at=then) for s in range(200))
        (Workspace(session.id).create() / "answer.md").write_text(run.answer * 10)
"""


def measure(site, *arguments):
    process = site.start(*arguments)
    _pid, status, used = os.wait4(process.pid, 0)
    assert status == 0, process.stderr
    print(
        f"{arguments[0]:>10}: {used.ru_utime + used.ru_stime:.1f} s, {used.ru_maxrss // 1024} MB", flush=True
    )


if __name__ == "__main__":
    for runs in map(int, sys.argv[1:] or (1, 1000)):
        with Site() as site, Site(empty=True) as target:
            assert site.start("shell", "--no-imports", "-c", FILL.format(runs=runs)).popen.wait() == 0
            print(f"{runs} runs, {runs * 200} events")
            path = str(Path(site.folder, "backup"))
            measure(site, "backup", path)
            measure(target, "restore", path)
            measure(site, "rotatekey")
            measure(site, "prune", "--days=90")

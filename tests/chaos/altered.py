"""The `opc` command, with whatever defect the environment asks for."""

import os
from datetime import timedelta

import django

from opc_site.cli.main import main


def shift_the_clock(seconds):
    from django.utils import timezone

    true_time = timezone.now
    timezone.now = lambda: true_time() + timedelta(seconds=seconds)


def break_the_fencing():
    """Any worker that ever held a turn may commit to it."""
    os.environ["DJANGO_SETTINGS_MODULE"] = "opc_site.settings"
    django.setup()
    from opc_site.engine.batch import current
    from opc_site.engine.models import Turn
    from opc_site.engine.rows import get
    from opc_site.worker.leased import LeasedLoop

    fenced = LeasedLoop._fenced

    def unfenced(loop, write, **options):
        turn = get(current.get().run(loop.lease.run_id), Turn, loop.lease.turn_id)
        loop.lease.fence, loop.steps = turn.fence, turn.steps
        return fenced(loop, write, **options)

    LeasedLoop._fenced = unfenced


if __name__ == "__main__":
    if seconds := os.environ.get("CHAOS_CLOCK"):
        shift_the_clock(float(seconds))
    if os.environ.get("CHAOS_UNFENCED"):
        break_the_fencing()
    main()

"""A long history in seconds: copies of the rows that real runs left."""

from datetime import timedelta
from decimal import Decimal

from django.db import connection, transaction
from django.utils import timezone

from opc_site.engine.models import Run, Thread
from opc_site.ids import first_id_at

DAYS = 90
RUNS_A_SESSION = 10
# A step of a turn is a model call and an action, which make five events.
EVENTS_A_STEP, STEPS_A_TURN = 5, 20


def copy(row, changes):
    """Inserts the row again for each dict of changed columns. The ORM would take minutes."""
    fields = [field for field in row._meta.concrete_fields if not field.db_returning]
    same = {
        field.attname: field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields
    }
    columns = ", ".join(connection.ops.quote_name(field.column) for field in fields)
    moment = connection.ops.adapt_datetimefield_value
    prepared = (
        same | {k: moment(v) if k.endswith("_at") else v for k, v in each.items()} for each in changes
    )
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {row._meta.db_table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})",
            [[each[name] for name in same] for each in prepared],
        )


def key(at, number):
    return f"{first_id_at(at)}{number:012x}"


@transaction.atomic
def add_sessions(run, count, agents):
    """Sessions of ten runs, each with a turn and a call. One run in 53 has failed, and so has its call."""
    total, now = count * RUNS_A_SESSION, timezone.now()
    moments = [now - timedelta(DAYS) * (1 - n / total) for n in range(total)]
    ids = [key(at, n) for n, at in enumerate(moments)]
    firsts = list(zip(ids, moments, strict=True))[::RUNS_A_SESSION]
    session, turn, call = run.session, run.turns.first(), run.calls.first()
    copy(
        session, ({"id": i, "title": f"Plan {i[-5:]}", "created_at": at, "active_at": at} for i, at in firsts)
    )
    for row in (session.roundtable, turn.thread):
        copy(row, ({"id": i, "session_id": i} for i, _at in firsts))
    runs, turns, calls = [], [], []
    for n, (each, at) in enumerate(zip(ids, moments, strict=True)):
        session_id, place = ids[n - n % RUNS_A_SESSION], n % RUNS_A_SESSION
        common, agent = {"id": each, "finished_at": at}, agents[n % len(agents)].id
        ending, error = ("completed", "") if n % 53 else ("failed", "The provider is overloaded.")
        ended = {**common, "status": ending, "error": error, "created_at": at}
        runs.append({**ended, "session_id": session_id, "number": place + 1})
        turns.append({**ended, "run_id": each, "thread_id": session_id, "agent_id": agent})
        calls.append(
            {**common, "run_id": each, "turn_id": each, "agent_id": agent, "outcome": ending, "error": error}
            | {"model": f"openai:model-{n % 3}", "cost_usd": Decimal(n % 97) / 10_000}
        )
    for row, changes in ((run, runs), (turn, turns), (call, calls)):
        copy(row, changes)


@transaction.atomic
def lengthen(run, events, action):
    """Gives a run this many more events, with the turns, calls, actions and messages that would make them."""
    steps, start = events // EVENTS_A_STEP, timezone.now() - timedelta(days=1)
    moments = [start + timedelta(seconds=n) for n in range(steps)]
    ids, last = [key(at, n) for n, at in enumerate(moments)], run.last_seq
    turn, length = run.turns.order_by("seq").first(), timedelta(seconds=STEPS_A_TURN)
    starts = list(enumerate(moments))[::STEPS_A_TURN]
    copy(
        turn,
        ({"id": ids[n], "seq": last + n, "created_at": at, "finished_at": at + length} for n, at in starts),
    )
    rows = [
        {
            "id": ids[n],
            "seq": last + n,
            "run_id": run.id,
            "turn_id": ids[n - n % STEPS_A_TURN],
            "finished_at": at,
        }
        for n, at in enumerate(moments)
    ]
    copy(run.calls.first(), rows)
    copy(action, (row | {"created_at": row["finished_at"]} for row in rows))
    copy(turn.messages.last(), ({"turn_id": row["turn_id"]} for row in rows))
    copy(run.events.last(), ({"seq": last + n + 1} for n in range(events)))
    Run.objects.filter(id=run.id).update(last_seq=last + events)


@transaction.atomic
def add_items(item, count):
    threads = Thread.objects.bulk_create(Thread(session_id=item.run.session_id) for _ in range(count))
    copy(
        item,
        (
            {"id": thread.id, "key": f"copy-{n}", "thread_id": thread.id, "rework_count": int(n % 4 == 0)}
            for n, thread in enumerate(threads)
        ),
    )

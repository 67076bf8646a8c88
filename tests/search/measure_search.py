"""`pytest -s tests/search/measure_search.py`: search among 10,000 sessions, and its cost to writes."""

import random
import time
from itertools import accumulate
from pathlib import Path
from statistics import median

import pytest
from django.db import connection
from django.utils import timezone

from company.models import WorkItem
from opc_site.engine.models import FileVersion, Run, Session, Thread
from opc_site.knowledge.services import create_note, save_upload, search_knowledge
from opc_site.knowledge.uploads import Upload

pytestmark = pytest.mark.timeout(0)

SESSIONS = 10_000
QUERIES = ["", "the", "co", "pricing", "the pricing plan", "quokka", "nowhere", "定价"]
chance = random.Random(1)
WORDS = ["the", "and", "plan", "company", "cost", "pricing", "定价策略"]
WORDS += ["".join(chance.choices("etaoinshrdlcum", k=chance.randint(4, 9))) for _ in range(20_000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def prose(words):
    return " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=words))


def processor_time():
    """This process's, and that of its PostgreSQL backend, which must be on this machine."""
    if connection.vendor == "sqlite":
        return time.process_time()
    backend = Path(f"/proc/{connection.connection.info.backend_pid}/schedstat")
    return time.process_time() + int(backend.read_text().split()[0]) / 1e9


def timed(label, work, *arguments, times=5, **options):
    clock, processor = [], []
    for _ in range(times):
        start, used = time.perf_counter(), processor_time()
        work(*arguments, **options)
        clock.append(time.perf_counter() - start)
        processor.append(processor_time() - used)
    print(f"{label:44} {median(clock) * 1000:8.1f} ms, {median(processor) * 1000:8.1f} ms of CPU")


def fill(team):
    budget = {"budget_tokens": 1, "budget_usd": 1}
    sessions = Session.objects.bulk_create(
        Session(team=team, title=prose(8), max_calls=1, **budget) for _ in range(SESSIONS)
    )
    ended = {"team": team, "number": 1, "status": "completed", "finished_at": timezone.now(), **budget}
    runs = Run.objects.bulk_create(
        (Run(session=each, goal=prose(30), answer=prose(300), **ended) for each in sessions), 500
    )
    threads = Thread.objects.bulk_create(Thread(session=each) for each in sessions)
    WorkItem.objects.bulk_create(
        WorkItem(
            run=run,
            thread=thread,
            key="a",
            kind="work",
            phase="ready",
            max_reworks=1,
            title=prose(6),
            brief=prose(60),
        )
        for run, thread in zip(runs, threads, strict=True)
    )
    FileVersion.objects.bulk_create(
        FileVersion(session=each, path=f"{prose(2)}.md", after="a", size=1) for each in sessions
    )
    Run.objects.filter(id=runs[0].id).update(answer="quokka")
    return Run.objects.filter(id=runs[1].id)


def test_search_at_size(transactional_db, team, owner_client, stranger_client):
    run = fill(team)
    print(f"\n{connection.vendor}")
    upload = Upload("book.txt", prose(600_000))
    timed(f"Saving {len(upload.text) / 2**20:.1f} MB of text", save_upload, team=team, upload=upload, times=1)
    timed("Saving a note", create_note, team=team, title="Note", text=prose(300))
    if connection.vendor == "postgresql":
        # As autovacuum would have.
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
    for query in QUERIES:
        timed(f"Search page, {query!r}", owner_client.get, "/search/", {"q": query})
    timed("Palette, 'pricing'", owner_client.get, "/search/palette/", {"q": "pricing"})
    timed("100 sessions, 'pricing'", owner_client.get, "/search/", {"q": "pricing", "kind": "session"})
    timed("Another team, whose matches these are not", stranger_client.get, "/search/", {"q": "the"})
    question = f"What is the cost of the {WORDS[500]} pricing plan?"
    timed("search_knowledge", search_knowledge, team_id=team.id, query=question, limit=5)
    texts = [prose(300) for _ in range(50)]
    timed("Writing 2 KB to a run's answer (indexed)", lambda: run.update(answer=texts.pop()), times=25)
    timed("Writing 2 KB to a run's error (not indexed)", lambda: run.update(error=texts.pop()), times=25)

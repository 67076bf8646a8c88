"""A web process whose connections to PostgreSQL have all been dropped."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.chaos.faults import DROP
from tests.support.server import POSTGRESQL
from tests.support.waiting import eventually

WAITING = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


@pytest.mark.skipif(not POSTGRESQL, reason="SQLite has no connections to drop.")
def test_the_next_request_is_served_however_many_connections_the_pool_had(site):
    web = site.web()
    with ThreadPoolExecutor(8) as hands, psycopg.connect(site.environment["DATABASE_URL"]) as holder:
        holder.execute("LOCK TABLE engine_run")
        for _ in range(8):
            hands.submit(web.api.get, "runs/")
        eventually(lambda: len(site.query(WAITING)) == 8, what="the pool to grow")
    assert len(site.query(DROP.format(odd=0, every=1))) >= 8
    assert web.api.get("runs/")["results"] == []

"""Scripts by work item, and the checks that a board must pass after every commit."""

import re
import threading
from collections import Counter, defaultdict
from dataclasses import dataclass

import pytest

from company import mode
from company.phases import SETTLED, TRANSITIONS
from opc_site.engine.locking import batched
from opc_site.engine.models import ACTIVE
from opc_site.engine.snapshots import Snapshot, snapshot_of
from opc_site.engine.steering import respond
from tests.support.company import piece
from tests.support.model_server import call, default_script
from tests.support.runs import ask, pending
from tests.support.waiting import eventually

NEVER = threading.Event()
DEEP = {"boss": None, "lead": "boss", "writer": "boss", "coder": "lead", "tester": "lead"}
APPROVE, REJECT = call("submit_verdict", verdict="approve"), call("submit_verdict", verdict="reject")
RELEASE = call("release_board", reason="It stands.")


def delegate(*items):
    """Each is an item, or the key of a plain one for the writer."""
    return call("delegate_work", items=[piece(i, "writer") if isinstance(i, str) else i for i in items])


def needs(key, *on, kind="hard", role="writer"):
    return piece(key, role, depends_on=[{"key": each, "kind": kind} for each in on])


def submit(summary="Done.", **more):
    return call("submit_work", summary=summary, **more)


def scene_of(request):
    """An item's key, "review KEY", "arbitrate", "colleague" or "meeting"."""
    key = next(iter(re.findall(r"(?:Your|The) item \((.*?)\):", request.text)), None)
    if "submit_verdict" in request.tools:
        return f"review {key}"
    if "submit_work" in request.tools:
        return key
    if "release_board" in request.tools:
        return "arbitrate"
    if "submit_delivery" in request.tools:
        return "delivery" if "the result for the owner" in request.text else "intake"
    return "colleague" if "asks you:" in request.text else "meeting"


def usual(request):
    return RELEASE if "release_board" in request.tools else default_script(request)


@dataclass
class Firm:
    server: object
    company: object
    worker: object

    def play(self, *items, script=None, roles=None, goal="Build the thing.", **settings):
        """Starts a run whose intake delegates `items`. A scene gives its replies, then the usual ones."""
        self.left = defaultdict(list, {scene: list(replies) for scene, replies in (script or {}).items()})
        if items:
            self.left["intake"].append(delegate(*items))
        self.server.script = self._reply
        self.session = self.company(*[roles] if roles else [], **settings)
        self.run = ask(self.session, goal)
        return self.run

    def _reply(self, request):
        left = self.left[scene_of(request)]
        return (left.pop(0) if left else None) or usual(request)

    def requests(self, scene):
        return [request for request in self.server.requests if scene_of(request) == scene]

    def request(self, scene, number=1):
        """Waits for it."""
        return eventually(lambda: self.requests(scene)[number - 1 :], what=f"request {number} of {scene}")[0]

    def item(self, key):
        return self.run.work_items.get(key=key)

    def reaches(self, key, phase):
        found = self.run.work_items.filter(key=key, phase=phase)
        return eventually(found.first, what=f"{key} to be {phase}")

    def phases(self):
        return dict(self.run.work_items.values_list("key", "phase"))

    def history(self, key):
        item_id, events = self.item(key).id, self.run.events.filter(type__startswith="work_item.")
        changes = events.order_by("seq").values_list("data", flat=True)
        return [data["phase"] for data in changes if data["id"] == item_id and "phase" in data]

    def outcomes(self, key):
        return list(self.item(key).cards.order_by("attempt").values_list("outcome", flat=True))

    def say(self, text):
        return ask(self.session, text)

    def decide(self, kind, decision="", text=""):
        checkpoint = pending(self.run, kind)
        return respond(checkpoint=checkpoint, by=self.run.created_by, decision=decision, text=text)

    def rests(self, status="waiting"):
        """Waits until the run has this status and no worker is at it, and audits it."""

        def still():
            self.run.refresh_from_db()
            assert self.run.is_live or self.run.status == status, self.run.error
            return self.run.status == status and not self.run.active_turns

        eventually(still, what=f"the run to be {status}")
        audit(self.run)
        return self.run

    def delivered(self):
        self.reaches("delivery", "awaiting_human")
        checkpoint = pending(self.rests(), "delivery_feedback")
        assert self.run.checkpoints.filter(status="pending").count() == 1
        return checkpoint


@pytest.fixture
def firm(worker, company, model_server, monkeypatch):
    """The last resort for a board that stands still is taken away, so that it can hide no fault."""
    firm = Firm(model_server, company, worker)
    firm.mend_board = mode.mend_board
    monkeypatch.setattr(mode, "mend_board", lambda office: None)
    return firm


def audit(run):
    with batched() as batch:
        run = batch.run(run.id)
        events = list(run.events.order_by("seq"))
        assert [event.seq for event in events] == list(range(1, run.last_seq + 1))
        assert not [event.data for event in events if re.search("OPC itself|fault in OPC", str(event.data))]
        stored = snapshot_of(run).rows
        replayed = Snapshot(0, {topic: {} for topic in stored})
        replayed.fold(events)
        assert replayed.rows == stored
        _audit_log(events)
        _audit_board(run)
        _audit_waits(run)


def _audit_log(events):
    """Phases change only along the table, and an item never has two turns."""
    phases, subjects, busy = {}, {}, set()
    for event in events:
        row, happened = event.data.get("id"), event.type.partition(".")[2]
        if event.type.startswith("work_item.") and (phase := event.data.get("phase")):
            assert row not in phases or phase in TRANSITIONS[phases[row]], (phases[row], phase)
            phases[row] = phase
        elif event.type == "turn.created" and (subject := event.data["subject"]) in phases:
            assert subject not in busy
            busy.add(subjects.setdefault(row, subject))
        elif row in subjects and happened in ("completed", "failed", "cancelled"):
            busy.remove(subjects.pop(row))


def _audit_board(run):
    items = {item.id: item for item in run.work_items.all()}
    children = Counter(item.parent_id for item in items.values() if item.phase not in SETTLED)
    questions = Counter(run.questions.filter(answered=False).values_list("item", flat=True))
    cards = Counter(run.review_cards.filter(outcome="").values_list("work_item", flat=True))
    settling = any(item.dirty for item in items.values())
    unmet = Counter(
        need.item_id
        for need in run.dependencies.all()
        if (need.kind == "hard" and items[need.on_id].phase != "approved")
        or (need.kind == "soft" and not items[need.on_id].started and items[need.on_id].phase not in SETTLED)
    )
    assert not settling or run.status not in ("queued", "running", "waiting")
    for item in items.values():
        assert (item.open_children, item.open_questions) == (children[item.id], questions[item.id])
        if not settling:
            assert cards[item.id] == (item.phase == "awaiting_manager_review")
            assert item.unmet_needs == unmet[item.id]
            assert item.phase != "running" or item.reconciling or not unmet[item.id]


def _audit_waits(run):
    """The run is not stuck, and nobody is asked the same thing twice."""
    waits = list(run.checkpoints.filter(status="pending").values_list("kind", "subject"))
    subjects = [subject for _kind, subject in waits if subject != run.id]
    assert len(subjects) == len(set(subjects))
    assert run.active_turns == run.turns.filter(status__in=ACTIVE).count()
    assert (("suspended", run.id) in waits) == (run.status == "stopped")
    assert bool(run.active_turns or waits) if run.is_live else not waits
    if run.status in ("running", "waiting"):
        awaited = run.work_items.filter(kind="delivery", phase="awaiting_human", open_questions=0).count()
        assert [kind for kind, _subject in waits].count("delivery_feedback") == awaited

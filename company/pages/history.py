"""All that has happened to one work item, in order."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import OuterRef, QuerySet, Subquery, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from company.decisions import Attention, PersonalReview
from company.delivery import DeliveryFeedback
from company.models import NoticeKind, Role, WorkItem
from company.pages.meetings import meetings_of
from company.pages.package import FILES, contents_of, named_files
from company.phases import Phase
from opc_site.engine.checkpoints import CHECKPOINT_KINDS
from opc_site.engine.kinds import kind_of
from opc_site.engine.models import CheckpointStatus, Run, Turn

ENTRIES = 40


@dataclass
class Entry:
    # Names its template, in `company/history/`.
    kind: str
    row: Any
    at: datetime
    who: object = ""
    words: object = ""
    detail: Any = None

    @property
    def template(self) -> str:
        return f"company/history/{self.kind}.html"


def history_of(
    run: Run, item: WorkItem, roles: Mapping[str, Role], *, page: str
) -> tuple[Page[Any], list[Entry]]:
    """The first page has the newest entries."""
    sources = _sources(run, item)
    places = [(seq, kind) for kind, rows in sources.items() for seq in rows.values_list("seq", flat=True)]
    paged = Paginator(sorted(places, reverse=True), ENTRIES).get_page(page)
    rows = {
        (row.seq, kind): row
        for kind, found in sources.items()
        for row in found.filter(seq__in=[seq for seq, of in paged if of == kind])
    }
    questions = [row for (_seq, kind), row in rows.items() if kind == "question"]
    meetings = meetings_of(questions)
    answering = dict(
        run.turns.filter(subject__in=[each.id for each in questions]).values_list("subject", "id")
    )
    reports = [row for (_seq, kind), row in rows.items() if kind == "report"]
    contents = contents_of(run, [path for report in reports for path in report.files[:FILES]])
    entries: list[Entry] = []
    for (_seq, kind), row in sorted(rows.items()):
        entry = _entry(kind, row, roles)
        if kind == "question" and row.id in meetings:
            entry.kind, entry.detail = "meeting", meetings[row.id]
        elif kind == "report":
            entry.detail = named_files(row.files[:FILES], row.missing_files, contents)
        elif kind == "question":
            entry.detail = answering.get(row.id)
        entries.append(entry)
    return paged, entries


def _sources(run: Run, item: WorkItem) -> dict[str, QuerySet[Any]]:
    decided = run.checkpoints.filter(status=CheckpointStatus.RESOLVED).select_related("answered_by")
    kinds = [PersonalReview.name, Attention.name, DeliveryFeedback.name]
    # An edit's own event names the person. The phase that they chose is in the item's next event.
    moves = run.events.filter(seq__gt=OuterRef("seq"), data__id=item.id, data__has_key="phase").order_by(
        "seq"
    )
    # The type is tested first, which spares reading every event's JSON.
    edits = run.events.filter(type="edit").filter(data__work_item=item.id, data__what__in=["phase", "add"])
    return {
        "turn": Turn.objects.filter(thread_id=item.thread_id)
        .exclude(started_at=None)
        .select_related("agent"),
        "report": item.reports.all(),
        "review": item.cards.select_related("turn"),
        "notice": item.notices.exclude(kind=NoticeKind.VERDICT),
        "question": item.questions.all(),
        "comment": item.comments.select_related("author"),
        "decision": decided.filter(subject=item.id, kind__in=kinds),
        "edit": edits.annotate(phase=Subquery(moves.values(to=Cast(KT("data__phase"), TextField()))[:1])),
    }


def _entry(kind: str, row: Any, roles: Mapping[str, Role]) -> Entry:
    match kind:
        case "turn":
            return Entry(kind, row, row.started_at, row.agent.name, kind_of(row).doing)
        case "review":
            return Entry(kind, row, row.created_at, roles[row.reviewer].title)
        case "question":
            return Entry(kind, row, row.created_at, roles[row.role].title if row.role else "")
        case "comment":
            return Entry(kind, row, row.created_at, row.author, row.text)
        case "decision":
            # Only a delivery takes text with no decision, which sends it back.
            choice = CHECKPOINT_KINDS[row.kind].choices[row.decision or "revise"]
            comment = row.text if row.decision in ("approve", "accept") else ""
            return Entry("step", row, row.closed_at, row.answered_by, _("chose “%s”") % choice, comment)
        case "edit":
            moved = row.data["what"] == "phase" and row.phase
            words = _("moved it to “%s”") % Phase(row.phase).label if moved else _("added an item below it")
            return Entry("step", row, row.at, row.data["by"], words)
    return Entry(kind, row, row.created_at)

"""The delivery as its reader gets it: its text and files, what the runtime knows, and earlier revisions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from company.models import NoticeKind, Report, WorkItem, WorkKind
from company.phases import Phase
from opc_site.engine.models import FileVersion, Run
from opc_site.llm.local import warnings_about

REVISIONS = 10
FILES = 24
LISTED = 10


class NamedFile(NamedTuple):
    path: str
    # file, folder or missing.
    kind: str
    # The hash of its content as it now is.
    content: str = ""


@dataclass
class Revision:
    report: Report | None
    number: int
    # What the final decider was told since the revision before.
    feedback: list[str]


class Shortfall(NamedTuple):
    items: list[WorkItem]
    more: int

    @property
    def total(self) -> int:
        return len(self.items) + self.more


@dataclass
class Package:
    item: WorkItem
    # It has no report while it is being written.
    latest: Revision
    earlier: list[Revision]
    files: list[NamedFile] = field(default_factory=list)
    more_files: int = 0
    # How many of the checks on the items' last reports passed, failed and were not run.
    checks: Counter[str] = field(default_factory=Counter)
    approved: int = 0
    unverified: Shortfall | None = None
    not_done: Shortfall | None = None
    # The receipt's caveats about the models. Its others are the two shortfalls.
    warnings: list[str] = field(default_factory=list)


def package_of(run: Run, delivery: WorkItem) -> Package:
    reports = list(delivery.reports.order_by("-seq")[: REVISIONS + 1])
    notices = sorted(
        each
        for rows in (delivery.notices.exclude(kind=NoticeKind.REMINDER), run.notes)
        for each in rows.order_by("-seq").values_list("seq", "text")[: 5 * REVISIONS]
    )

    def told(after: Report | None, before: Report | None) -> list[str]:
        return [
            text for seq, text in notices if after and seq > after.seq and (not before or seq < before.seq)
        ]

    revisions = [
        Revision(report, report.revision, told(previous, report))
        for report, previous in zip(reports[:REVISIONS], [*reports[1:], None], strict=False)
    ]
    if not reports or reports[0].revision < delivery.revision:
        coming = Revision(None, delivery.revision, told(next(iter(reports), None), None))
        return Package(delivery, coming, revisions)
    work, report = run.work_items.filter(kind=WorkKind.WORK), reports[0]
    checked = work.exclude(phase=Phase.CANCELLED).exclude(report=None).exclude(checks=[])
    results = (
        check["passed"] for checks in checked.values_list("report__checks", flat=True) for check in checks
    )
    named = sorted(report.files, key=lambda path: path not in report.missing_files)
    return Package(
        delivery,
        revisions[0],
        revisions[1:],
        files=named_files(named[:FILES], report.missing_files, contents_of(run, named[:FILES])),
        more_files=max(len(named) - FILES, 0),
        checks=Counter({True: "passed", False: "failed", None: "not_run"}[passed] for passed in results),
        approved=work.filter(phase=Phase.APPROVED, unverified=False).count(),
        unverified=unverified_in(run),
        not_done=_shortfall(run, kind=WorkKind.WORK, phase__in=[Phase.FAILED, Phase.CANCELLED]),
        warnings=warnings_about(run.calls.values_list("model", flat=True).distinct()),
    )


def contents_of(run: Run, paths: Sequence[str]) -> dict[str, str]:
    versions = FileVersion.objects.filter(session_id=run.session_id, path__in=paths).order_by("id")
    return dict(versions.values_list("path", "after"))


def named_files(paths: Sequence[str], missing: Sequence[str], contents: Mapping[str, str]) -> list[NamedFile]:
    return [
        NamedFile(path, "missing")
        if path in missing or contents.get(path) == ""
        else NamedFile(path, "file" if path in contents else "folder", contents.get(path, ""))
        for path in paths
    ]


def unverified_in(run: Run) -> Shortfall:
    return _shortfall(run, unverified=True)


def _shortfall(run: Run, **filters: object) -> Shortfall:
    found = run.work_items.filter(**filters)
    items = list(
        found.defer("brief", "acceptance", "checks", "owner_words").order_by("-phase", "seq")[:LISTED]
    )
    return Shortfall(items, max(found.count() - LISTED, 0))

from django.db import models
from django.utils import timezone

from company.models.items import Outcome, WorkItem
from opc_site.agents.models import Agent
from opc_site.engine.models import RunRow, Turn
from roundtable.models import Discussion


class Report(RunRow):
    """What an item submitted. A delivery's earlier reports are its earlier revisions."""

    topic = "report"
    public = ("item", "revision", "summary", "files", "missing_files", "checks")

    item = models.ForeignKey(WorkItem, models.CASCADE, related_name="reports")
    author = models.ForeignKey(Agent, models.SET_NULL, null=True, blank=True, related_name="+")
    revision = models.PositiveIntegerField()
    summary = models.TextField(blank=True)
    files = models.JSONField(default=list, blank=True)
    # Written by the runtime: the named files that do not exist, and each check's
    # {"check": text, "passed": true, false or null if it was not run, "output": text}.
    missing_files = models.JSONField(default=list, blank=True)
    checks = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_related_name = "reports"

    def __str__(self) -> str:
        return self.summary[:80]


class ReviewCard(RunRow):
    topic = "review_card"
    state = "outcome"
    public = ("work_item", "report", "attempt", "reviewer", "outcome", "summary", "issues")

    work_item = models.ForeignKey(WorkItem, models.CASCADE, related_name="cards", db_index=False)
    report = models.ForeignKey(Report, models.CASCADE, related_name="cards")
    attempt = models.PositiveIntegerField()
    reviewer = models.CharField(max_length=100)
    turn = models.ForeignKey(Turn, models.SET_NULL, null=True, blank=True, related_name="+")
    # Empty while the review is open.
    outcome = models.CharField(max_length=40, choices=Outcome, blank=True)
    # The reviewer's words. For a verdict that could not be read, its reply as it came.
    summary = models.TextField(blank=True)
    issues = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_related_name = "review_cards"
        constraints = [
            models.UniqueConstraint(fields=["work_item", "attempt"], name="one_card_an_attempt"),
            models.UniqueConstraint(
                fields=["work_item"], condition=models.Q(outcome=""), name="one_open_card"
            ),
        ]

    def __str__(self) -> str:
        return f"Review {self.attempt} of {self.work_item}"


class Question(RunRow):
    """What a turn asked of the owner, of a colleague, or of a meeting."""

    topic = "question"
    public = ("item", "role", "meeting", "text", "answered", "answer")

    item = models.ForeignKey(WorkItem, models.CASCADE, related_name="questions")
    asked_in = models.ForeignKey(Turn, models.CASCADE, related_name="questions")
    call_id = models.TextField()
    text = models.TextField()
    # The colleague, or the meeting. With neither, it is for the owner.
    role = models.CharField(max_length=100, blank=True)
    meeting = models.OneToOneField(Discussion, models.CASCADE, null=True, blank=True, related_name="+")
    answered = models.BooleanField(default=False)
    answer = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_related_name = "questions"

    def __str__(self) -> str:
        return self.text[:80]

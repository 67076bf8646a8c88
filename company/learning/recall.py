"""The lessons that an agent is told when it starts on an item."""

from collections.abc import Collection

from django.db.models import Q, QuerySet

from company.models import Evidence, Lesson
from company.relevance import most_relevant
from opc_site.engine.models import Run

# About 800 tokens.
LESSONS_BYTES = 3200
LESSONS_TOLD = 10
LESSONS_WEIGHED = 300


def recall(run: Run, *, agents: Collection[str], about: str) -> list[Lesson]:
    """From the playbook and these agents' own, by agent id: the most relevant, and then the newest."""
    if Lesson not in run.memo:
        run.memo[Lesson] = Lesson.objects.filter(team_id=run.team_id).exists()
    if not run.memo[Lesson]:
        return []
    told, room = [], LESSONS_BYTES
    weighed = list(_known(run, agents).order_by("-playbook", "-created_at")[:LESSONS_WEIGHED])
    for lesson in most_relevant(weighed, to=about, words=lambda each: each.text):
        if (size := len(lesson.text.encode())) <= room:
            told.append(lesson)
            room -= size
    return told[:LESSONS_TOLD]


def _known(run: Run, agents: Collection[str]) -> QuerySet[Lesson]:
    own = Lesson.agents.through.objects.filter(agent__in=agents).values("lesson")
    # This run's feedback reaches the work through the final decider, who knows what it is about.
    just_said = Evidence.objects.filter(run=run).values("lesson")
    return Lesson.objects.filter(
        Q(playbook=True) | Q(id__in=own) & ~Q(id__in=just_said), team_id=run.team_id
    ).only("text", "origin")

"""Every write to a lesson."""

import re
from collections.abc import Collection
from hashlib import blake2b

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.utils.translation import gettext as _

from company.delegation import listed
from company.models import Evidence, Lesson, Origin
from opc_site import limits
from opc_site.agents.models import Agent
from opc_site.agents.services import agents_of
from opc_site.engine.models import Run
from opc_site.errors import Conflict
from opc_site.teams.models import Team
from opc_site.text import clip, storable

# A lesson that this many runs have taught joins the playbook.
RUNS_TO_PLAYBOOK = 2
QUOTE_BYTES = 2000


def with_details(lessons: QuerySet[Lesson]) -> QuerySet[Lesson]:
    agents = Agent.objects.filter(deleted=False).only("slug", "name").order_by("slug")
    evidence = Evidence.objects.select_related("run__session").defer("run__goal", "run__answer")
    return lessons.prefetch_related(Prefetch("agents", agents), Prefetch("evidence", evidence))


@transaction.atomic
def write_lesson(*, team: Team, text: str, agents: Collection[str] = (), playbook: bool = False) -> Lesson:
    """`agents` are slugs."""
    return _store(Lesson(team=team, origin=Origin.WRITTEN), text=text, agents=agents, playbook=playbook)


@transaction.atomic
def change_lesson(
    *,
    lesson: Lesson,
    text: str | None = None,
    agents: Collection[str] | None = None,
    playbook: bool | None = None,
) -> Lesson:
    """Changes only what is given. New words make it the person's own, which no agent then rewrites."""
    if not (stored := _locked().filter(id=lesson.id).first()):
        raise Conflict(_("This lesson has been deleted."))
    if text is not None and digest_of(text) != stored.digest:
        stored.origin = Origin.WRITTEN
    return _store(
        stored,
        text=stored.text if text is None else text,
        agents=stored.agents.filter(deleted=False).values_list("slug", flat=True)
        if agents is None
        else agents,
        playbook=stored.playbook if playbook is None else playbook,
    )


@transaction.atomic
def delete_lesson(*, lesson: Lesson) -> None:
    # The lock waits for a run that is adding evidence to it.
    if stored := _locked().filter(id=lesson.id).first():
        stored.delete()


def learn(run: Run, *, text: str, origin: Origin, agents: Collection[str], quotes: Collection[str]) -> Lesson:
    """Records what a run has taught these agents, given by id. A known lesson only gains the evidence."""
    text = " ".join(storable(text).split())
    if len(text) > limits.LESSON_CHARACTERS:
        text = text[: limits.LESSON_CHARACTERS - 1] + "…"
    digest = digest_of(text)
    lesson = _locked().filter(team_id=run.team_id, digest=digest).first() or Lesson.objects.create(
        team_id=run.team_id, text=text, digest=digest, origin=origin
    )
    lesson.agents.add(*Agent.objects.filter(id__in=agents).only("id"))
    runs = set(lesson.evidence.values_list("run_id", flat=True))
    Evidence.objects.bulk_create(
        Evidence(lesson=lesson, run_id=run.id, quote=clip(quote, QUOTE_BYTES)) for quote in quotes
    )
    # It is promoted once, so that a person can take it out of the playbook for good.
    if run.id not in runs and len(runs) + 1 == RUNS_TO_PLAYBOOK:
        lesson.playbook = True
        lesson.save(update_fields=["playbook"])
    return lesson


def digest_of(text: str) -> str:
    words = " ".join(re.findall(r"\w+", text.casefold())) or storable(text)
    return blake2b(words.encode(), digest_size=16).hexdigest()


def _locked() -> QuerySet[Lesson]:
    return Lesson.objects.select_for_update(no_key=True)


def _store(lesson: Lesson, *, text: str, agents: Collection[str], playbook: bool) -> Lesson:
    if not (text := " ".join(storable(text).split())):
        raise ValidationError({"text": _("Write the lesson.")})
    if len(text) > limits.LESSON_CHARACTERS:
        raise ValidationError(
            {"text": _("A lesson can be %d characters at most. Split it up.") % limits.LESSON_CHARACTERS}
        )
    found = {each.slug: each for each in agents_of(lesson.team).filter(slug__in=list(agents)).only("slug")}
    if unknown := sorted(set(agents) - found.keys()):
        raise ValidationError({"agents": _("There is no agent named %s.") % listed(unknown)})
    if not (found or playbook):
        raise ValidationError({"agents": _("Choose an agent, or put the lesson in the playbook.")})
    lesson.text, lesson.digest, lesson.playbook = text, digest_of(text), playbook
    lesson.save()
    lesson.agents.set(found.values())
    return lesson

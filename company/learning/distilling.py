"""One model call, once a run has completed, turns its criticism into lessons. Nothing waits for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from django.utils.translation import gettext_lazy as _

from company.forking import JUDGED_HERE
from company.learning.lessons import learn
from company.learning.recall import prompts, recall
from company.models import Evidence, Lesson, Origin, Outcome
from company.office import Office
from opc_site.agents.models import NATIVE
from opc_site.engine.calls import EngineCall, Part, about, at_most
from opc_site.engine.endings import cancel_turn
from opc_site.engine.kinds import TurnKind
from opc_site.engine.models import Run, Turn
from opc_site.engine.threads import new_thread
from opc_site.engine.turns import add_turn, open_turns
from opc_site.llm.local import warnings_about
from opc_site.text import clip

SENT_BACK = (Outcome.REJECTED, Outcome.AUTO_DONE_REWORK_CAP)
LESSONS_A_RUN = 5
REMARKS_OF_A_KIND = 10
REMARK_BYTES = 800
GOAL_BYTES = 2000
TIMEOUT_SECONDS = 120


class Drawn(Part):
    remark: int
    lesson: Annotated[str, about(240)]


class SubmitLessons(EngineCall):
    tool = "submit_lessons"
    purpose = "Record the lessons, if any."

    lessons: Annotated[list[Drawn], at_most(LESSONS_A_RUN)] = []


@dataclass(frozen=True)
class Remark:
    """One piece of criticism. A lesson drawn from it goes to the agents whose work it was about."""

    number: int
    about: str
    quote: str
    agents: list[str]
    # The lesson that holds the owner's own words until a better one is drawn from them.
    verbatim: str = ""


def begin_distilling(office: Office) -> None:
    """A run with no criticism has nothing to teach, and a tiny model would only garble it."""
    run = office.run
    if not _remarks(run) or run.turns.filter(kind=DistilTurn.name).exists():
        return
    native = (role.agent for role in (office.decider, *office.roles.values()) if role.agent.runner == NATIVE)
    models = run.calls.values_list("model", flat=True).distinct()
    if (agent := next(native, None)) and run.session.engagement.distil and not warnings_about(models):
        add_turn(
            run,
            kind=DistilTurn.name,
            agent=agent,
            thread_id=new_thread(run).id,
            subject=run.id,
            timeout_seconds=TIMEOUT_SECONDS,
        )


def stop_distilling(run: Run) -> None:
    cancel_turn(*open_turns(run, kind=DistilTurn.name))


class DistilTurn(TurnKind):
    name = "distil"
    doing = _("drawing lessons")
    hears_notes = False
    optional = True

    def results(self, turn: Turn) -> Sequence[type[EngineCall]]:
        return (SubmitLessons,)

    def tool_names(self, turn: Turn) -> Sequence[str]:
        return ()

    def prompt(self, turn: Turn) -> str:
        run = turn.run
        remarks = _remarks(run)
        known = recall(
            run,
            agents={agent for remark in remarks for agent in remark.agents},
            about=" ".join(remark.quote for remark in remarks),
        )
        return prompts("distil", goal=clip(run.goal, GOAL_BYTES), remarks=remarks, known=known)

    def accept(self, turn: Turn, result: Any) -> None:
        run = turn.run
        remarks = {remark.number: remark for remark in _remarks(run)}
        replaced, kept = set(), set()
        for drawn in result.lessons[:LESSONS_A_RUN]:
            if (remark := remarks.get(drawn.remark)) and drawn.lesson.strip():
                lesson = learn(
                    run,
                    text=drawn.lesson,
                    origin=Origin.DISTILLED,
                    agents=remark.agents,
                    quotes=[remark.quote],
                )
                replaced.add(remark.verbatim)
                kept.add(lesson.id)
        Lesson.objects.filter(id__in=replaced - kept, origin=Origin.FEEDBACK, playbook=False).delete()

    def accept_text(self, turn: Turn, text: str, problem: str) -> None:
        """The owner's words stay as they are."""


def _remarks(run: Run) -> list[Remark]:
    """A remark keeps its number if a person deletes a lesson while the model is at work."""
    cards = (
        run.review_cards.filter(JUDGED_HERE, outcome__in=SENT_BACK)
        .exclude(summary="", issues=[])
        .order_by("seq")
    )
    rows = cards.exclude(report__author=None).values_list(
        "work_item__title", "summary", "issues", "report__author"
    )
    remarks = [
        Remark(number, title, clip(" ".join([summary, *issues]).strip(), REMARK_BYTES), [author])
        for number, (title, summary, issues, author) in enumerate(rows[:REMARKS_OF_A_KIND], 1)
    ]
    said = Evidence.objects.filter(run=run, lesson__origin=Origin.FEEDBACK)[:REMARKS_OF_A_KIND]
    return remarks + [
        Remark(
            REMARKS_OF_A_KIND + each.id,
            "",
            each.quote,
            list(each.lesson.agents.values_list("id", flat=True)),
            each.lesson_id,
        )
        for each in said.select_related("lesson")
    ]

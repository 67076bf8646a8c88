"""The turns that end a discussion in plain text."""

from django.utils.translation import gettext_lazy as _

from opc_site.engine.kinds import TurnKind
from opc_site.engine.models import Turn
from opc_site.engine.rows import change
from opc_site.text import clip
from roundtable.briefing import prompts, question
from roundtable.models import Phase
from roundtable.proposals import ledger
from roundtable.table import Table, table_by_id

REMINDER_BYTES = 600


class AnswerTurn(TurnKind):
    """The manager, or one agent alone, answers without any seat."""

    name = "answer"
    doing = _("answering")
    writes_answer = True
    advised = True

    def prompt(self, turn: Turn) -> str:
        table = table_by_id(turn.run, turn.subject)
        return prompts("answer", question=_unheard_question(table, turn), reminder=_reminder(table))

    def accept_text(self, turn: Turn, text: str, problem: str) -> None:
        change(table_by_id(turn.run, turn.subject).discussion, phase=Phase.DONE, answer=text)


class SynthesisTurn(AnswerTurn):
    name = "synthesis"
    doing = _("writing the answer")

    def prompt(self, turn: Turn) -> str:
        table = table_by_id(turn.run, turn.subject)
        return prompts(
            "synthesis",
            question=_unheard_question(table, turn),
            reminder=_reminder(table),
            contributions=table.contributions,
            reviews=[review for review in table.reviews if review.disagreements or review.text],
            absent=table.absent,
            ledger=ledger(table),
        )


def _reminder(table: Table) -> str:
    """A small model answers whatever it read last, so the question comes again at the end."""
    return clip(table.discussion.subject_matter, REMINDER_BYTES)


def _unheard_question(table: Table, turn: Turn) -> str:
    """A thread that dispatched, or that spoke as a seat, has the question already."""
    spoke = any(seat.thread_id == turn.thread_id for seat in table.assignments)
    dispatched = (table.discussion.roster or table.discussion.capabilities) and table.settings.session_id
    return "" if spoke or dispatched else question(table, turn, seat=False)

"""What a fork does with a board, and where a fork from a work item begins."""

from django.db.models import F, Q
from django.utils.translation import gettext as _

from company.holds import remember_words
from company.models import (
    Board,
    Comment,
    Dependency,
    Engagement,
    Notice,
    Proposal,
    Question,
    Report,
    ReviewCard,
    WorkItem,
    WorkKind,
)
from company.office import item_of
from company.turns import ItemTurn
from opc_site.engine.kinds import kind_of
from opc_site.engine.models import Turn, TurnStatus
from opc_site.engine.notes import add_note
from opc_site.engine.rewind import rules
from opc_site.engine.rewind.past import Past
from opc_site.engine.rows import change
from opc_site.errors import Conflict
from opc_site.teams.models import User

# Selects review cards, less those of a fork whose verdict was given in the original.
JUDGED_HERE = Q(seq__gt=F("run__copied_seq")) | Q(turn__finished_at__gt=F("run__session__created_at"))


def register_tables() -> None:
    rules.carry(Board, WorkItem, Dependency, Notice, Comment, Report, ReviewCard, Question, Proposal)
    rules.carry_chosen(Engagement, _engagement)


def _engagement(past: Past) -> list[Engagement]:
    """A fork from before the organization was confirmed is staffed anew."""
    found = list(Engagement.objects.filter(session=past.session))
    if found and not past.of(Board):
        found[0].organization = None
    return found


def first_turn(item: WorkItem) -> Turn:
    """A fork from an item does all of its work again."""
    turns = Turn.objects.filter(thread_id=item.thread_id).exclude(
        status=TurnStatus.CANCELLED, started_at=None
    )
    if (turn := turns.order_by("seq").first()) is None or turn.is_open:
        raise Conflict(_("No work on this item has finished. Fork from it once some has."))
    return turn


def take_instruction(turn: Turn, *, text: str, by: User | None) -> None:
    """The turn hears it, and so does whoever will judge or deliver the item's result."""
    kind = kind_of(turn)
    if isinstance(kind, ItemTurn):
        _office, item = item_of(turn)
        remember_words(item, text)
        if item.kind == WorkKind.WORK:
            change(item, brief=f"{item.brief}\n\nThe owner added, and it takes priority: {text}".strip())
        else:
            # It must not be left over for another run, if this turn delivers by itself.
            change(add_note(turn.run, text=text, by=by), read=True)
            if kind.hears_notes:
                return
    change(turn, aside=text)

"""One turn, word for word."""

from django.core.paginator import Paginator
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from opc_site.engine.kinds import kind_of, topic_of
from opc_site.engine.models import Message, Turn
from opc_site.engine.records import transcript
from opc_site.engine.records.downloads import HEADERS
from opc_site.engine.records.spending import Spend, spend_by
from opc_site.engine.records.timeline import TURNS_A_PAGE
from opc_site.teams.access import TeamRequest, team_page

REPLIES_A_PAGE = 20


@team_page()
def turn_detail(request: TeamRequest, turn_id: str) -> HttpResponse:
    turn = _team_turn(request, turn_id)
    marks = transcript.reply_marks(turn)
    page = Paginator(range(len(marks)), REPLIES_A_PAGE).get_page(request.GET.get("page"))
    earlier = Turn.objects.filter(thread_id=turn.thread_id, id__lt=turn.id).exclude(started_at=None)
    context = {
        "session": turn.run.session,
        "tab": "timeline",
        "run": turn.run,
        "timeline_page": turn.run.turns.filter(seq__lt=turn.seq).count() // TURNS_A_PAGE + 1,
        "turn": turn,
        "doing": kind_of(turn).doing,
        "topic": topic_of(turn),
        "spend": spend_by("turn_id", turn.calls.all()).get(turn.id, Spend()),
        "earlier": earlier.order_by("id").values_list("id", flat=True).last(),
        "page": page,
        "steps": transcript.steps(turn, marks, range(max(page.start_index() - 1, 0), page.end_index())),
    }
    if not page.has_previous():
        context |= transcript.opening(turn)
    if not page.has_next():
        context["unanswered"] = turn.calls.filter(seq__gt=marks[-1][1] if marks else 0).order_by("seq")
        context["proposals"] = transcript.proposals(turn)
        context["program_actions"] = transcript.program_actions(turn)
    return render(request, "records/turn.html", context)


@team_page()
def whole_message(request: TeamRequest, turn_id: str, message_id: int) -> HttpResponse:
    """Its text or, with `?call=N`, the arguments of that call."""
    message = get_object_or_404(Message, thread_id=_team_turn(request, turn_id).thread_id, id=message_id)
    texts = {None: message.text} | {str(index): call[2] for index, call in enumerate(message.calls)}
    if (wanted := request.GET.get("call")) not in texts:
        raise Http404
    return _plain(texts[wanted])


@team_page()
def whole_action(request: TeamRequest, turn_id: str, action_id: str) -> HttpResponse:
    """Its result or, with `?arguments`, those."""
    action = get_object_or_404(_team_turn(request, turn_id).actions, id=action_id)
    return _plain(transcript.arguments_of(action) if "arguments" in request.GET else action.result)


def _team_turn(request: TeamRequest, turn_id: str) -> Turn:
    turns = Turn.objects.select_related("agent", "run__session")
    return get_object_or_404(turns, run__team=request.team, id=turn_id)


def _plain(text: str) -> HttpResponse:
    return HttpResponse(text, content_type="text/plain; charset=utf-8", headers=HEADERS)

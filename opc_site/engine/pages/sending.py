"""What people send from pages: messages, replies to checkpoints, and a run's controls."""

from django.core.exceptions import PermissionDenied, ValidationError
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from opc_site.engine import controls
from opc_site.engine.files import upload_file
from opc_site.engine.models import Checkpoint, Run, Session
from opc_site.engine.pages.cards import Card, for_cards
from opc_site.engine.pages.forms import MessageForm
from opc_site.engine.pages.session import session_response
from opc_site.engine.steering import respond, send_message
from opc_site.errors import Conflict, TooLarge
from opc_site.teams.access import TeamRequest, is_htmx, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role

CONTROLS = {
    "stop": controls.stop_run,
    "resume": controls.resume_run,
    "retry": controls.retry_run,
    "cancel": controls.cancel_run,
}
# A reply's other fields go to its checkpoint's kind.
REPLY_FIELDS = ("csrfmiddlewaretoken", "decision", "text", "inbox")


def attach(request: TeamRequest, session: Session) -> None:
    for upload in request.FILES.getlist("files"):
        upload_file(session=session, name=upload.name or "", chunks=upload.chunks(), by=request.user)


@team_page(role=Role.MEMBER)
@require_POST
def message(request: TeamRequest, session_id: str) -> HttpResponseBase:
    session = get_object_or_404(Session, team=request.team, id=session_id)
    form = MessageForm(request.POST)

    @once
    def send(request: TeamRequest) -> HttpResponse:
        run = send_message(session=session, text=form.cleaned_data["text"], by=request.user)
        if not is_htmx(request):
            return _to_run(run)
        response = render(request, "engine/message_state.html")
        response["HX-Trigger"] = "sent"
        return response

    if form.is_valid():
        with errors_on(form):
            attach(request, session)
            return send(request)
    if is_htmx(request):
        return render(request, "engine/message_state.html", {"form": form}, status=400)
    return session_response(request, session, form, status=400)


@team_page(role=Role.MEMBER)
@require_POST
def control(request: TeamRequest, run_id: str, verb: str) -> HttpResponse:
    run = CONTROLS[verb](run=get_object_or_404(Run, team=request.team, id=run_id), by=request.user)
    return HttpResponse(status=204) if is_htmx(request) else _back(request, run)


@team_page(role=Role.MEMBER)
@require_POST
def reply(request: TeamRequest, checkpoint_id: str) -> HttpResponse:
    checkpoints = for_cards(Checkpoint.objects.filter(run__team=request.team))
    card = Card(get_object_or_404(checkpoints, id=checkpoint_id))
    sent, choices = request.POST, list(card.kind.choices)
    # Ctrl+Enter presses no button, which leaves no doubt only where there is one.
    decision = sent.get("decision") or (choices[0] if len(choices) == 1 else "")
    extra = {
        name.removesuffix("[]"): sent.getlist(name) if name.endswith("[]") else sent[name]
        for name in sent
        if name not in REPLY_FIELDS and sent[name]
    }
    try:
        text = sent.get("text", "")
        respond(checkpoint=card.checkpoint, by=request.user, decision=decision, text=text, extra=extra)
    except ValidationError as error:
        return _refused(request, card, " ".join(error.messages), status=400)
    except PermissionDenied as error:
        return _refused(request, card, str(error), status=403)
    except TooLarge as error:
        return _refused(request, card, str(error), status=413)
    except Conflict as error:
        return _refused(request, card, str(error), status=409)
    if is_htmx(request):
        return HttpResponse(status=204, headers={"HX-Trigger": "answered"})
    return _back(request, card.checkpoint.run)


def _refused(request: TeamRequest, card: Card, problem: str, *, status: int) -> HttpResponse:
    """What was typed stays in its box."""
    card.checkpoint.refresh_from_db(fields=["closed_at"])
    context = {"card": card, "problem": problem, "typed": request.POST, "member": request.member}
    template = "engine/checkpoints/problem.html" if is_htmx(request) else "engine/reply.html"
    return render(request, template, context, status=status)


def _back(request: TeamRequest, run: Run) -> HttpResponse:
    return redirect("inbox") if "inbox" in request.POST else _to_run(run)


def _to_run(run: Run) -> HttpResponse:
    response = redirect("session", run.session_id)
    response["Location"] += f"#run-{run.id}"
    return response

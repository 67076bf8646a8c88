"""What people send from a work item's page."""

from django.contrib import messages
from django.forms import BaseForm
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from company.editing import add_work_item, edit_item, set_phase
from company.forking import first_turn
from company.models import WorkItem
from company.pages.controls import CONTROLS, controls_for
from company.pages.forms import AddForm, ControlForm, EditForm
from company.pages.standing import roles_of
from company.pages.views import item_response, team_item
from opc_site.engine.pages.forms import MessageForm
from opc_site.engine.steering import send_message
from opc_site.errors import Conflict
from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.idempotency import once
from opc_site.teams.models import Role


@team_page(role=Role.MEMBER)
@require_POST
@once
def comment(request: TeamRequest, item_id: str) -> HttpResponse:
    item, form = team_item(request, item_id), MessageForm(request.POST)
    if form.is_valid():
        with errors_on(form):
            if not item.run.is_live:
                raise Conflict(_("This run has ended. Send this as a message in the conversation instead."))
            send_message(
                session=item.run.session, text=form.cleaned_data["text"], by=request.user, about=item.id
            )
            messages.success(request, _("Comment sent."))
            return redirect("work-item", item.id)
    return item_response(request, item, form, status=400)


@team_page(role=Role.MEMBER)
@require_POST
@once
def control(request: TeamRequest, item_id: str, name: str) -> HttpResponse:
    if name not in CONTROLS:
        raise Http404
    item, form = team_item(request, item_id), ControlForm(CONTROLS[name], request.POST)
    if form.is_valid():
        with errors_on(form):
            use_control(request, item, form)
            return redirect("work-item", item.id)
    return _form_page(
        request, item, form, title=form.control.label, about=form.control.effect, submit=form.control.label
    )


def use_control(request: TeamRequest, item: WorkItem, form: ControlForm) -> None:
    if form.control not in controls_for(item):
        raise Conflict(_("The item has moved on, and is now “%s”.") % item.get_phase_display())
    set_phase(item=item, phase=form.control.to, by=request.user, text=form.cleaned_data.get("text", ""))


@team_page(role=Role.MEMBER)
def edit(request: TeamRequest, item_id: str) -> HttpResponse:
    item = team_item(request, item_id)
    form = EditForm(request.POST or None, item, roles_of(item.run))
    if form.is_valid():
        with errors_on(form):
            if changes := form.changes():
                edit_item(item=item, changes=changes, by=request.user)
            messages.success(request, _("Item changed.") if changes else _("Nothing was changed."))
            return redirect("work-item", item.id)
    about = _("An item that has started or finished is done again, with its history.")
    return _form_page(request, item, form, title=_("Edit or reassign"), about=about, submit=_("Save changes"))


@team_page(role=Role.MEMBER)
def add(request: TeamRequest, item_id: str) -> HttpResponseBase:
    parent = team_item(request, item_id)
    form = AddForm(request.POST or None, parent, roles_of(parent.run))

    @once
    def save(request: TeamRequest) -> HttpResponse:
        item = add_work_item(parent=parent, fields=form.new_item(), by=request.user)
        messages.success(request, _("Item added."))
        return redirect("work-item", item.id)

    if form.is_valid():
        with errors_on(form):
            return save(request)
    about = _("It is reviewed like any other, and the work above it waits for it.")
    return _form_page(request, parent, form, title=_("Add an item"), about=about, submit=_("Add item"))


@team_page(role=Role.MEMBER)
def fork(request: TeamRequest, item_id: str) -> HttpResponse:
    return redirect("turn-fork", first_turn(team_item(request, item_id)).id)


def _form_page(request: TeamRequest, item: WorkItem, form: BaseForm, **words: object) -> HttpResponse:
    context = {"item": item, "form": form, **words}
    return render(request, "company/item_form.html", context, status=400 if form.errors else 200)

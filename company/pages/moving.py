"""Moving a card on the board, which is one of its item's controls by another way."""

from django.http import HttpResponse
from django.shortcuts import render

from company.pages.changing import use_control
from company.pages.controls import CONTROLS, controls_for, is_editable
from company.pages.forms import ControlForm
from company.pages.views import team_item
from opc_site.teams.access import TeamRequest, team_page
from opc_site.teams.form_errors import errors_on
from opc_site.teams.models import Role


@team_page(role=Role.MEMBER)
def move(request: TeamRequest, item_id: str) -> HttpResponse:
    """Gives the dialog with the item's moves, to the column `to` if there is one. A move made gives 204."""
    item, asked = team_item(request, item_id), request.POST or request.GET
    controls = controls_for(item) if is_editable(item.run) else []
    controls = [each for each in controls if not asked.get("to") or asked["to"] in each.columns]
    sent = None
    if control := CONTROLS.get(request.POST.get("control", "")):
        sent = ControlForm(control, request.POST)
    elif request.POST.get("phase") == item.phase and len(controls) == 1 and controls[0].is_slight:
        sent = ControlForm(controls[0], request.POST)
    if sent and sent.is_valid():
        with errors_on(sent):
            use_control(request, item, sent)
            return HttpResponse(status=204)
    forms = [sent] if sent else [ControlForm(each) for each in controls]
    return render(request, "company/move.html", {"item": item, "forms": forms}, status=400 if sent else 200)

from django.shortcuts import get_object_or_404

from opc_site.engine.models import Session
from opc_site.teams.access import TeamRequest


def team_session(request: TeamRequest, session_id: str) -> Session:
    return get_object_or_404(Session, team=request.team, id=session_id)

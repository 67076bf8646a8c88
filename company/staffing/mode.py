from company.mode import CompanyMode
from company.models import Engagement
from company.office import find_office
from company.staffing.proposals import advance_proposal
from opc_site.engine.models import Run, Turn
from opc_site.engine.notes import add_note
from opc_site.teams.models import User


class StaffingCompanyMode(CompanyMode):
    """A company whose session may have no organization yet. Until it has one, its run has no board."""

    def advance(self, run: Run) -> None:
        if find_office(run) or _has_organization(run):
            super().advance(run)
        else:
            advance_proposal(run)

    def advance_stopped(self, run: Run) -> None:
        if find_office(run):
            super().advance_stopped(run)

    def retry(self, run: Run) -> None:
        if find_office(run):
            super().retry(run)

    def cancel(self, run: Run) -> None:
        if find_office(run):
            super().cancel(run)

    def holds(self, turn: Turn) -> bool:
        return find_office(turn.run) is not None and super().holds(turn)

    def steer(self, run: Run, *, text: str, by: User | None, about: str) -> None:
        if find_office(run):
            super().steer(run, text=text, by=by, about=about)
        else:
            add_note(run, text=text, by=by)


def _has_organization(run: Run) -> bool:
    return Engagement.objects.filter(session_id=run.session_id).exclude(organization=None).exists()

import pytest

from company.items import move
from company.office import office_of
from company.phases import COLUMNS, TRANSITIONS, Phase
from opc_site.engine.locking import locked
from tests.support.runs import ask

TABLE = {
    "queued waiting_dependencies ready ready_for_rework": (
        "queued waiting_dependencies ready ready_for_rework needs_attention"
    ),
    "ready ready_for_rework": "running",
    "running": (
        "waiting_for_peer waiting_for_children awaiting_manager_review awaiting_human needs_attention "
        "ready waiting_dependencies ready_for_rework approved"
    ),
    "waiting_for_peer waiting_for_children paused needs_attention failed": "ready waiting_dependencies",
    "awaiting_manager_review": "approved ready_for_rework awaiting_human",
    "awaiting_human": "approved ready_for_rework ready",
    "approved": "ready_for_rework",
    " ".join(set(Phase.values) - {"approved", "cancelled"}): "paused failed cancelled",
}


def test_the_table_has_exactly_these_changes():
    wanted = {(a, b) for rows, to in TABLE.items() for a in rows.split() for b in to.split() if a != b}
    assert {(a, b) for a, to in TRANSITIONS.items() for b in to} == wanted
    assert set(Phase.values) == {phase for change in wanted for phase in change} == set(TRANSITIONS)


def test_every_phase_has_its_column():
    assert {phase for phase in Phase if COLUMNS[phase] == "done"} == {"approved", "failed", "cancelled"}
    assert (COLUMNS["queued"], COLUMNS["running"]) == ("to_do", "in_progress")
    assert COLUMNS["awaiting_manager_review"] == "in_review"


def test_a_change_outside_the_table_is_never_stored(company):
    run = ask(company())
    with pytest.raises(AssertionError, match="from ready to approved"), locked(run.id) as held:
        move(office := office_of(held), office.intake, Phase.APPROVED)
    assert run.work_items.get().phase == "ready"

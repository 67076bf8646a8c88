"""Budgets hold however many calls run at once, and usage is on record for every call."""

from datetime import date
from decimal import Decimal

import pytest
from django.core.exceptions import PermissionDenied, ValidationError

from opc_site.engine.controls import drop_turn
from opc_site.engine.funding import month_so_far, set_team_budget
from opc_site.engine.models import TeamBudget
from opc_site.engine.steering import respond
from opc_site.llm.services import create_price
from tests.engine.scripting import alone, column, decide, everyone, play, rests, seats, write
from tests.engine.test_pages import page_of
from tests.support.model_server import call, default_script, fail, say
from tests.support.runs import hire, pending
from tests.support.worker import Worker

pytestmark = pytest.mark.usefixtures("worker")

DOLLARS_A_TOKEN = Decimal("0.00001")


@pytest.fixture
def crowd(team, model_server):
    """Hires seats whose model is priced, and uses up to 1,000 of the tokens that it is allowed."""
    create_price(team=team, model="openai:priced", input_usd=Decimal(10), output_usd=Decimal(10))
    model_server.script = lambda request: (
        default_script(request).usage(request.size // 4, min(request.body["max_tokens"], 1000)).after(0.01)
    )
    hire(team, "chair", model="openai:priced")
    return lambda count: [hire(team, f"seat-{n}", model="openai:priced").slug for n in range(count)]


def billed(server):
    return sum(sum(request.reply.tokens) for request in server.requests)


@pytest.mark.parametrize(("unit", "scale"), [("tokens", 1), ("usd", DOLLARS_A_TOKEN)])
def test_fifty_seats_never_exceed_a_small_budget_and_go_on_once_it_is_raised(
    roundtable, crowd, model_server, unit, scale
):
    name = f"budget_{unit}"
    run = rests(everyone(roundtable, *crowd(50), **{name: 30_000 * scale}), "waiting")
    assert 25_000 < billed(model_server) <= 30_000
    assert column(run.checkpoints, "kind", "reason") == [("budget", f"run_{unit}")]

    decide(run, "budget", "raise", **{name: 200_000 * scale})
    rests(run)
    assert len(model_server.requests) == 51
    assert not run.partial_failure
    assert run.spent_tokens == billed(model_server)
    assert run.spent_usd == run.cost_usd == billed(model_server) * DOLLARS_A_TOKEN


@pytest.mark.parametrize("at_a_checkpoint", [True, False])
def test_a_teams_month_holds_across_runs_and_shifts(roundtable, team, crowd, model_server, at_a_checkpoint):
    set_team_budget(team=team, budget_tokens=None, budget_usd=25_000 * DOLLARS_A_TOKEN)
    slugs = crowd(25)
    with Worker():
        runs = [everyone(roundtable, *slugs) for _ in range(3)]
        assert {pending(rests(run, "waiting"), "budget").reason for run in runs} == {"team_usd"}
        assert 20_000 < billed(model_server) <= 25_000

        if at_a_checkpoint:
            decide(runs[0], "budget", "raise", budget_usd=5)
        else:
            set_team_budget(team=team, budget_tokens=None, budget_usd=None)
        for run in runs:
            rests(run)
    month = month_so_far(team)
    assert (month.spent_tokens, month.reserved_tokens, month.reserved_usd) == (billed(model_server), 0, 0)
    assert len(model_server.requests) == 3 * 26


def test_calls_blocked_only_by_reservations_wait_their_turn(roundtable, crowd, model_server):
    run = rests(everyone(roundtable, *crowd(3), budget_tokens=12_000))
    assert model_server.peak == 1
    assert not run.checkpoints.exists()


def test_a_raise_must_be_above_the_spend_and_asks_again_if_it_is_too_small(roundtable, team, model_server):
    run = rests(alone(roundtable, team, budget_tokens=10), "waiting")
    for extra in ({}, {"budget_usd": 5}, {"budget_tokens": "plenty"}):
        with pytest.raises(ValidationError):
            decide(run, "budget", "raise", **extra)
    decide(run, "budget", "raise", budget_tokens=20)
    assert not rests(run, "waiting").calls.exists()
    decide(run, "budget", "raise", budget_tokens=20_000)
    assert rests(run).budget_tokens == 20_000


def test_a_dropped_seat_is_missing_and_leaves_no_budget_checkpoint_behind(roundtable, team):
    hire(team, "wordy", instructions="word " * 20_000)
    run = rests(everyone(roundtable, "wordy", "a", budget_tokens=50_000), "waiting")
    drop_turn(turn=run.turns.get(status="waiting"))
    assert seats(rests(run)) == {"wordy": "missing", "a": "completed"}
    assert run.partial_failure


def test_only_an_owner_raises_the_teams_budget(roundtable, team, member):
    set_team_budget(team=team, budget_tokens=10, budget_usd=None)
    checkpoint = pending(alone(roundtable, team), "budget")
    with pytest.raises(PermissionDenied):
        respond(checkpoint=checkpoint, by=member.user, decision="raise", extra={"budget_tokens": 10**6})


def test_a_new_month_starts_from_nothing(roundtable, team):
    TeamBudget.objects.update(month=date(2020, 1, 1), budget_tokens=20_000, spent_tokens=20_000)
    run = rests(alone(roundtable, team))
    assert month_so_far(team).spent_tokens == run.spent_tokens


def test_every_call_is_on_record_with_its_usage_and_cost(roundtable, team, model_server):
    create_price(
        team=team, model="openai:solo", input_usd=Decimal(2), output_usd=Decimal(10), cached_usd=Decimal(1)
    )
    replies = [
        call("list_files").usage(300, 20, 100),
        fail(500),
        say("Half of it").cut(),
        say("A").no_usage(),
    ]
    play(model_server, solo=replies)
    run = rests(alone(roundtable, team, "list_files"))

    assert column(run.calls, "outcome", "estimated") == [
        *[("completed", False), ("failed", False), ("failed", True), ("completed", True)]
    ]
    first, refused, *estimated = run.calls.order_by("seq")
    assert (first.input_tokens, first.cached_tokens, first.cost_usd) == (300, 100, Decimal("0.0007"))
    assert refused.input_tokens == 0
    assert all(each.input_tokens and each.cost_usd for each in estimated)
    assert run.cost_usd == sum(each.cost_usd for each in (first, *estimated))


def test_a_model_with_no_price_counts_tokens_against_a_default_budget(roundtable, team, model_server):
    play(model_server, solo=[say("Done.").usage(100, 10)])
    run = rests(alone(roundtable, team))
    assert (run.spent_tokens, run.cost_usd, run.calls.get().cost_usd) == (110, None, None)
    assert (run.budget_tokens, run.budget_usd) == (5_000_000, 20)


def test_a_person_is_told_that_dollars_cannot_limit_a_model_with_no_price(
    roundtable, team, model_server, owner_client
):
    play(model_server, solo=[write("a.txt")])
    run = rests(alone(roundtable, team, "write_file", write_policy="confirm_all", budget_usd=2), "waiting")
    assert "so the budget of $2.00 does not limit it" in page_of(owner_client, run)
    decide(run, "approval", "approve")
    assert "so only tokens limited it" in page_of(owner_client, rests(run))


def test_the_smallest_budget_does_not_read_as_nothing(roundtable, crowd):
    run = everyone(roundtable, *crowd(1), budget_usd=Decimal("0.000001"))
    assert "of $0.000001 is spent" in pending(run, "budget").prompt

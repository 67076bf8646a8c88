"""People setting and raising budgets."""

from decimal import Decimal
from functools import partial
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from opc_site.engine.budgets import team_budget
from opc_site.engine.calls import Part
from opc_site.engine.checkpoints import CheckpointKind, Response, pending, withdraw
from opc_site.engine.locking import batched, locked
from opc_site.engine.models import Budget, Checkpoint, Run, TeamBudget, TurnStatus
from opc_site.engine.models.budgets import ZERO, this_month
from opc_site.engine.modes import Dollars, Tokens, parse
from opc_site.engine.rows import assign, change
from opc_site.engine.turns import open_turns, wake
from opc_site.teams.models import Member, Role, Team, User


class Limits(Part):
    budget_tokens: Tokens | None = None
    budget_usd: Dollars | None = None


class BudgetExhausted(CheckpointKind):
    name = "budget"
    label = gettext_lazy("Budget")
    choices = {"raise": gettext_lazy("Raise the budget")}

    def check(self, checkpoint: Checkpoint, response: Response) -> None:
        super().check(checkpoint, response)
        budget = _budget(checkpoint)
        if isinstance(budget, TeamBudget) and not _owns(response.by, budget.team_id):
            raise PermissionDenied(_("Only an owner can raise the team's monthly budget."))
        unit = checkpoint.reason.partition("_")[2]
        name = f"budget_{unit}"
        if _limits(response).get(name, 0) <= getattr(budget, f"spent_{unit}"):
            raise ValidationError({name: _("Give a new budget that is above what has been spent.")})

    def resolve(self, checkpoint: Checkpoint, response: Response) -> None:
        run, budget = checkpoint.run, _budget(checkpoint)
        if budget is run:
            change(run, **_limits(response))
        else:
            assign(budget, **_limits(response))
            transaction.on_commit(partial(_free_waiting_runs, run.team_id))

    def closed(self, checkpoint: Checkpoint) -> None:
        for turn in open_turns(checkpoint.run, status=TurnStatus.WAITING):
            wake(turn)


def set_team_budget(*, team: Team, budget_tokens: int | None, budget_usd: Decimal | None) -> TeamBudget:
    """Sets the limits for each calendar month, in UTC. None is no limit."""
    limits = parse(Limits, {"budget_tokens": budget_tokens, "budget_usd": budget_usd})
    with batched():
        assign(budget := team_budget(team.id), **limits.model_dump())
        transaction.on_commit(partial(_free_waiting_runs, team.id))
    return budget


def month_so_far(team: Team) -> TeamBudget:
    """A copy to show, read without a lock. Stored figures stay last month's until this month's first call."""
    budget = TeamBudget.objects.get(team=team)
    if budget.month < (month := this_month()):
        budget.month, budget.spent_tokens, budget.spent_usd = month, 0, ZERO
    return budget


def open_team_budget(*, team: Team, **_signal: Any) -> None:
    TeamBudget.objects.create(team=team)


def _free_waiting_runs(team_id: str) -> None:
    """Each asks again if it still does not fit. Runs are locked before budgets, so this comes afterwards."""
    waiting = {"kind": BudgetExhausted.name, "reason__startswith": "team"}
    asking = Checkpoint.objects.filter(run__team_id=team_id, closed_at=None, **waiting)
    for run_id in list(asking.values_list("run_id", flat=True)):
        with locked(run_id) as run:
            for checkpoint in pending(run, **waiting):
                withdraw(checkpoint)


def _budget(checkpoint: Checkpoint) -> Budget:
    run: Run = checkpoint.run
    return team_budget(run.team_id) if checkpoint.reason.startswith("team") else run


def _limits(response: Response) -> dict[str, Any]:
    return parse(Limits, response.extra).model_dump(exclude_none=True)


def _owns(user: User | None, team_id: str) -> bool:
    """No user means the command line, whose user has the database anyway."""
    return (
        user is None
        or user.is_superuser
        or Member.objects.filter(team_id=team_id, user=user, role=Role.OWNER).exists()
    )

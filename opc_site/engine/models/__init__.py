from opc_site.engine.models.actions import Action, ActionStatus, Allowance, FileVersion
from opc_site.engine.models.budgets import Budget, TeamBudget
from opc_site.engine.models.checkpoints import Checkpoint, CheckpointStatus
from opc_site.engine.models.forks import Fork
from opc_site.engine.models.runs import LIVE, Event, Note, Recorded, Run, RunRow, RunStatus
from opc_site.engine.models.sessions import SavedSettings, Session, Thread, WritePolicy
from opc_site.engine.models.turns import (
    ACTIVE,
    OPEN,
    Call,
    CallOutcome,
    Message,
    Participant,
    Turn,
    TurnStatus,
)
from opc_site.engine.models.usage import AgentTally, SessionTally, TallyMark

__all__ = [
    "ACTIVE",
    "LIVE",
    "OPEN",
    "Action",
    "ActionStatus",
    "AgentTally",
    "Allowance",
    "Budget",
    "Call",
    "CallOutcome",
    "Checkpoint",
    "CheckpointStatus",
    "Event",
    "FileVersion",
    "Fork",
    "Message",
    "Note",
    "Participant",
    "Recorded",
    "Run",
    "RunRow",
    "RunStatus",
    "SavedSettings",
    "Session",
    "SessionTally",
    "TallyMark",
    "TeamBudget",
    "Thread",
    "Turn",
    "TurnStatus",
    "WritePolicy",
]

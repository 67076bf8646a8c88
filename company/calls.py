"""The calls that a company's agents make to the engine."""

import secrets
from typing import Annotated, Any, Literal

from django.utils.text import slugify
from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from opc_site.engine.calls import EngineCall, Part, Shape, about, at_most

# Models give one line where a list of them is wanted, and objects where lines are.
AS_LIST = BeforeValidator(
    lambda given: ([given] if given.strip() else []) if isinstance(given, str) else given
)
AS_LINE = BeforeValidator(
    lambda given: "; ".join(map(str, given.values())) if isinstance(given, dict) else given
)

Key = Annotated[str, StringConstraints(strip_whitespace=True), about(30)]
Line = Annotated[str, about(200)]
Lines = Annotated[list[Annotated[Line, AS_LINE]], at_most(5), AS_LIST]
Text = Annotated[str, about(1500)]
Paths = Annotated[list[Annotated[str, about(100)]], at_most(5), AS_LIST]


class Need(Part):
    key: Key
    kind: Literal["hard", "soft", "info"] = "hard"


Needs = Annotated[
    list[Annotated[Need, BeforeValidator(lambda need: {"key": need} if isinstance(need, str) else need)]],
    at_most(5),
]


class Check(Part):
    file: Line = ""
    command: Line = ""

    @model_validator(mode="after")
    def _one_of_them(self) -> "Check":
        if bool(self.file.strip()) == bool(self.command.strip()):
            raise ValueError("give either file or command")
        return self

    def stored(self) -> dict[str, Any]:
        return {"file": self.file.strip()} if self.file.strip() else {"command": self.command}


class NewItem(Part):
    key: Key
    role: str
    title: Annotated[str, about(80)]
    brief: Annotated[str, about(600)]
    acceptance: Lines = []
    depends_on: Needs = []
    checks: Annotated[list[Check], at_most(3)] = []
    max_reworks: Annotated[int, Field(ge=0, le=100)] | None = None


def _with_key(item: Any) -> Any:
    """A tiny model is asked for no keys, since it would give every item the same one."""
    if not isinstance(item, dict) or "key" in item:
        return item
    return {**item, "key": f"{slugify(str(item.get('title')))[:20]}-{secrets.token_hex(3)}".strip("-")}


class DelegateWork(EngineCall):
    tool = "delegate_work"
    purpose = "Hand work to your reports, and wait for their reviewed results."
    tiny_shapes = (Shape("items items.title items.role items.brief"),)

    items: Annotated[list[Annotated[NewItem, BeforeValidator(_with_key)]], at_most(6)]


class SubmitWork(EngineCall):
    tool = "submit_work"
    purpose = "Submit your finished work for review."
    tiny_shapes = (Shape("summary"),)

    summary: Text
    files: Paths = []


class SubmitDelivery(SubmitWork):
    tool = "submit_delivery"
    purpose = "Deliver the result to the owner."


class SubmitVerdict(EngineCall):
    tool = "submit_verdict"
    purpose = "Give your verdict."
    shapes = (Shape("summary verdict issues?"),)

    verdict: str
    summary: Annotated[str, about(400)] = ""
    issues: Lines = []


class ReleaseBoard(EngineCall):
    tool = "release_board"
    purpose = "Let the board go on as it now is."

    reason: Line


class ReadBoard(EngineCall):
    tool = "manager_board_read"
    purpose = "Read the board, or one item in full."

    key: Key = ""


class ModifyItem(EngineCall):
    tool = "modify_work_item"
    purpose = "Change an item. One that has started, finished or failed is done again."

    key: Key
    reason: Line
    title: Annotated[str, about(80)] | None = None
    brief: Annotated[str, about(600)] | None = None
    acceptance: Lines | None = None
    role: str | None = None
    depends_on: Needs | None = None


class DeleteItem(EngineCall):
    tool = "delete_work_item"
    purpose = "Cancel an item, and all below it."

    key: Key
    reason: Line


class AskUser(EngineCall):
    tool = "ask_user"
    purpose = "Ask the owner, only if you cannot go on without them."

    question: Annotated[str, about(400)]


class AskColleague(EngineCall):
    tool = "ask_colleague"
    purpose = "Ask another role one question."

    role: str
    question: Annotated[str, about(400)]


class CallMeeting(EngineCall):
    tool = "call_meeting"
    purpose = "Have several of your reports debate a hard choice."

    roles: Annotated[list[str], at_most(5)]
    topic: Annotated[str, about(400)]

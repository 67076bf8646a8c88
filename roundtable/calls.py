"""The result calls of a roundtable's turns."""

from typing import Annotated, Any

from opc_site.engine.calls import EngineCall, Part, about, at_most

Line = Annotated[str, about(300)]
Lines = Annotated[list[Line], at_most(6)]


class Brief(Part):
    agent: str
    goal: Annotated[str, about(400)]
    requirements: Annotated[list[Line], at_most(3)] = []


class Dispatch(EngineCall):
    tool = "dispatch"
    purpose = "Decide who answers, and how."

    mode: str
    reason: Line = ""
    assignments: Annotated[list[Brief], at_most(6)] = []
    answer: Annotated[str, about(2000)] = ""
    question: Line = ""


class Proposal(Part):
    text: Line
    tool: Annotated[str, about(64)] = ""
    arguments: dict[str, Any] = {}


class Findings(EngineCall):
    tool = "submit_findings"
    purpose = "Give your answer."

    summary: Annotated[str, about(1500)]
    findings: Lines = []
    proposed_actions: Annotated[list[Proposal], at_most(3)] = []
    done: bool = False


class Opinion(EngineCall):
    tool = "submit_cross_review"
    purpose = "Give your review of the other answers."

    agreements: Lines = []
    disagreements: Lines = []

"""The result calls of a roundtable's turns."""

from typing import Annotated, Any

from opc_site.engine.calls import EngineCall, Part, Shape, about, at_most
from roundtable.models import Format

Line = Annotated[str, about(300)]
Lines = Annotated[list[Line], at_most(6)]
WITH_EXPERTS = [mode for mode in Format.values if mode != Format.MANAGER_ONLY]


class Brief(Part):
    agent: str
    goal: Annotated[str, about(400)]
    requirements: Annotated[list[Line], at_most(3)] = []


class Dispatch(EngineCall):
    tool = "dispatch"
    purpose = "Decide who answers, and how."
    shapes = (
        Shape("mode reason answer", mode=["manager_only"]),
        Shape("mode reason assignments", mode=WITH_EXPERTS),
        Shape("mode reason question", mode=["clarification"]),
    )
    # A tiny model cannot tell when to ask or when a debate is over, and inside JSON it answers in one word.
    # With no answer here, it gives one in a turn of plain text.
    tiny_shapes = (
        Shape("mode", mode=["manager_only"]),
        Shape("mode assignments assignments.agent assignments.goal", mode=["parallel", "single", "chain"]),
    )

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
    tiny_shapes = (Shape("summary findings done?"),)

    summary: Annotated[str, about(1500)]
    findings: Lines = []
    proposed_actions: Annotated[list[Proposal], at_most(3)] = []
    done: bool = False


class Opinion(EngineCall):
    tool = "submit_cross_review"
    purpose = "Give your review of the other answers."
    tiny_shapes = (Shape("agreements disagreements?"),)

    agreements: Lines = []
    disagreements: Lines = []

from typing import Annotated, Any

from opc_site.engine.calls import EngineCall, about

ONE_PLAN = "A run has one plan, and this run has delegated its objective already. Do not delegate again."


class Delegation(EngineCall):
    tool = "delegate_objective"
    purpose = "Hand the whole objective to a provider, which plans it and carries it out."

    capability: Annotated[str, about(200)]
    operation: Annotated[str, about(100)]
    objective: Annotated[str, about(1000)]
    arguments: dict[str, Any] = {}

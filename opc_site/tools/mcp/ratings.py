"""How the gate sees an MCP tool."""

from dataclasses import dataclass

from opc_site.tools.mcp.server import Listed
from opc_site.tools.tool import Effect, Risk


@dataclass(frozen=True)
class Rating:
    effect: Effect
    risk: Risk
    idempotent: bool


def rate(tool: Listed, *, trusted: bool, effect: str = "", risk: int | None = None) -> Rating:
    """An owner's `effect` and `risk` come first, then a trusted server's own hints, then the worst case."""
    hinted_effect, hinted_risk = hinted(tool) if trusted else (Effect.EXTERNAL, Risk.R3)
    chosen = Effect(effect or hinted_effect)
    return Rating(
        effect=chosen,
        risk=hinted_risk if risk is None else Risk(risk),
        idempotent=chosen == Effect.READ or (trusted and tool.idempotent),
    )


def hinted(tool: Listed) -> tuple[Effect, Risk]:
    if tool.read_only:
        return Effect.READ, Risk.R0
    effect, risk = (Effect.EXTERNAL, Risk.R2) if tool.open_world else (Effect.WRITE, Risk.R1)
    return effect, Risk.R3 if tool.destructive else risk

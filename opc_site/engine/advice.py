"""What a higher layer has to add to an agent's instructions."""

from collections.abc import Callable

from opc_site.engine.kinds import kind_of
from opc_site.engine.models import Turn

_advisers: list[Callable[[Turn], str]] = []


def register_adviser(adviser: Callable[[Turn], str]) -> None:
    _advisers.append(adviser)


def advice_for(turn: Turn) -> list[str]:
    return list(filter(None, (adviser(turn) for adviser in _advisers))) if kind_of(turn).advised else []

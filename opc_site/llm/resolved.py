"""A model that is ready to be called: where it is, how much it takes and what it costs."""

import time
from dataclasses import dataclass, replace
from decimal import Decimal

from opc_site.llm.endpoints import Endpoint
from opc_site.llm.messages import Draft, Request, Usage
from opc_site.llm.prices import FixedPrice, Listing
from opc_site.llm.sizes import request_bytes

TYPICAL_BYTES_PER_TOKEN = 4
# A server may be restarted with more room, so what its refusals taught is forgotten after a while.
REMEMBER_SECONDS = 3600

_learned: dict[tuple[str, str, str], tuple[int, float]] = {}


@dataclass(frozen=True)
class Model:
    ref: str
    name: str
    endpoint: Endpoint
    stated_window: int
    stated_max_output: int
    price: FixedPrice | Listing | None
    notice: str = ""
    # Too small to end a reply or a turn without tight bounds.
    tiny: bool = False

    @property
    def provider_key(self) -> str:
        return self.endpoint.key

    @property
    def concurrency(self) -> int:
        return self.endpoint.concurrency

    @property
    def window(self) -> int:
        return self._limit("window", self.stated_window)

    @property
    def max_output(self) -> int:
        return min(self._limit("max_output", self.stated_max_output), self.window // 2)

    def cost(self, usage: Usage) -> Decimal | None:
        return self.price.cost(usage) if self.price else None

    def worst_cost(self, input_tokens: int, output_tokens: int) -> Decimal | None:
        return self.price.worst_cost(input_tokens, output_tokens) if self.price else None

    def estimate(self, request: Request, draft: Draft) -> Usage:
        """The usage of a call that reported none, or that ended before it could."""
        written = -(-draft.received // TYPICAL_BYTES_PER_TOKEN)
        usage = Usage(
            input_tokens=request_bytes(request) // TYPICAL_BYTES_PER_TOKEN,
            output_tokens=min(written, request.max_output or self.max_output),
            estimated=True,
        )
        return replace(usage, cost_usd=self.cost(usage))

    def lower(self, limit: str, tokens: int) -> None:
        """Notes, for this process, that the provider takes a smaller `window` or `max_output` than stated."""
        key = (limit, self.endpoint.key + self.endpoint.base_url, self.name)
        _learned[key] = (self._limit(limit, tokens), time.monotonic() + REMEMBER_SECONDS)

    def _limit(self, limit: str, stated: int) -> int:
        learned = _learned.get((limit, self.endpoint.key + self.endpoint.base_url, self.name))
        return min(stated, learned[0]) if learned and time.monotonic() < learned[1] else stated

"""A turn's last reply, and how far its calls have been answered."""

from collections import Counter
from dataclasses import dataclass, field
from hashlib import blake2b

from opc_site.engine.models import Action, Message, Turn
from opc_site.engine.rows import change, fetch
from opc_site.engine.threads import append
from opc_site.limits import TOOL_RESULT_BYTES
from opc_site.llm.messages import ToolCall
from opc_site.llm.results import parse_arguments
from opc_site.text import clip


@dataclass
class Exchange:
    text: str
    calls: list[ToolCall]
    # By call id. What the model was told about a reply with no calls is under "".
    answers: dict[str, Message] = field(default_factory=dict)
    actions: dict[str, Action] = field(default_factory=dict)

    @property
    def unanswered(self) -> list[ToolCall]:
        return [call for call in self.calls if call.id not in self.answers]

    @property
    def is_closed(self) -> bool:
        return bool(self.answers) and not self.unanswered


def open_exchange(turn: Turn, reply: Message) -> Exchange:
    turn.memo["exchange"] = Exchange(reply.text, [ToolCall(*call) for call in reply.calls])
    return turn.memo["exchange"]


def last_exchange(turn: Turn) -> Exchange | None:
    if "exchange" not in turn.memo:
        turn.memo["exchange"] = None
        if reply := turn.messages.filter(role="assistant").order_by("id").last():
            exchange = open_exchange(turn, reply)
            exchange.answers = {message.call_id: message for message in turn.messages.filter(id__gt=reply.id)}
            actions = fetch(turn.run, turn.actions.filter(seq__gt=reply.seq).select_related("agent"))
            exchange.actions = {action.call_id: action for action in actions}
    return turn.memo["exchange"]


def answer(turn: Turn, exchange: Exchange, call_id: str, text: str, *, must_read: bool = False) -> None:
    exchange.answers[call_id] = append(
        turn,
        role="tool" if call_id else "user",
        text=clip(text, TOOL_RESULT_BYTES),
        call_id=call_id,
        must_read=must_read,
    )


def count_repeats(turn: Turn, exchange: Exchange) -> int:
    """How many times in a row the turn has now made these calls and had these answers."""
    pairs = Counter(
        repr((call.name, _canonical(call.arguments), exchange.answers[call.id].text))
        for call in exchange.calls
    ) or Counter([exchange.answers[""].text])
    digest = blake2b("".join(sorted(pairs)).encode(), digest_size=16).hexdigest()
    change(turn, digest=digest, repeats=min(pairs.values()) + (turn.repeats if digest == turn.digest else 0))
    return turn.repeats


def _canonical(arguments: str) -> object:
    parsed = parse_arguments(arguments)
    return arguments if parsed is None else sorted(parsed.items())

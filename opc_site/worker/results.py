"""How a reply ends its turn: in a result call, in that call's JSON as text, or in plain text."""

from collections.abc import Mapping

from pydantic import ValidationError

from opc_site.engine.calls import EngineCall
from opc_site.engine.endings import complete_turn
from opc_site.engine.kinds import NO_RESULT_CALL, Refused, kind_of
from opc_site.engine.models import Turn
from opc_site.engine.prompting import Prompts
from opc_site.engine.rows import change
from opc_site.llm.messages import ToolCall
from opc_site.llm.results import parse_arguments, result_from_text
from opc_site.schemas import describe_errors
from opc_site.worker.exchanges import Exchange, answer

prompts = Prompts(__file__)
Results = Mapping[str, type[EngineCall]]


class Unreadable(Exception):
    pass


def read_call(call: ToolCall, model: type[EngineCall]) -> EngineCall:
    if (arguments := parse_arguments(call.arguments)) is None:
        raise Unreadable(f"the arguments of {call.name} are not a JSON object")
    try:
        return model.model_validate(arguments)
    except ValidationError as error:
        raise Unreadable(describe_errors(error)) from None


def conclude(turn: Turn, exchange: Exchange, results: Results) -> None:
    """Deals with what is left of a reply once its other calls are answered."""
    kind, calls = kind_of(turn), exchange.unanswered

    def tell(text: str, *, must_read: bool = False) -> None:
        for call_id in [call.id for call in calls] or [""]:
            answer(turn, exchange, call_id, text, must_read=must_read)

    if not results:
        complete_turn(turn)
        kind.accept_text(turn, exchange.text, "")
        return
    if any(message.must_read for message in exchange.answers.values()):
        tell("Not recorded: read the other results first, then call it again.")
        return
    try:
        result = _read_result(exchange.text, calls, results)
        kind.check(turn, result)
    except Refused as refusal:
        tell(f"Refused: {refusal}", must_read=True)
    except Unreadable as problem:
        if turn.repairs_left:
            change(turn, repairs_left=turn.repairs_left - 1)
            tell(prompts("repair", problem=problem, names=list(results)))
            return
        if calls:
            tell(f"Not understood: {problem}.")
        complete_turn(turn)
        raw = "\n\n".join(filter(None, [exchange.text, *(call.arguments for call in calls)]))
        kind.accept_text(turn, raw, str(problem))
    else:
        if calls:
            tell("Recorded.")
        complete_turn(turn)
        kind.accept(turn, result)


def _read_result(text: str, calls: list[ToolCall], results: Results) -> EngineCall:
    if len({(call.name, call.arguments) for call in calls}) > 1:
        raise Unreadable("it made more than one result call")
    call = calls[0] if calls else result_from_text(text, [model.spec({}) for model in results.values()])
    if call is None:
        raise Unreadable(NO_RESULT_CALL)
    return read_call(call, results[call.name])

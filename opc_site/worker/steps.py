"""The commits of a turn. Each records what happened, and goes on as far as it can without slow work.

Each gives the action to run next, if there is one. A turn that is still running after that asks its model.
"""

from collections.abc import Mapping

from opc_site.engine.actions import mark_interrupted, record_files, record_outcome, report, unfinished_actions
from opc_site.engine.advice import advice_for
from opc_site.engine.batch import current
from opc_site.engine.budgets import settle
from opc_site.engine.endings import complete_turn, fail_turn
from opc_site.engine.gate import admit
from opc_site.engine.kinds import Answer, Refused, Wait, kind_of
from opc_site.engine.models import Action, ActionStatus, CallOutcome, Turn, TurnStatus
from opc_site.engine.notes import hear_notes
from opc_site.engine.rows import change, create, get
from opc_site.engine.threads import append
from opc_site.engine.turns import move
from opc_site.llm.messages import Reply, ToolCall
from opc_site.llm.results import parse_arguments
from opc_site.text import clip
from opc_site.tools.tool import Outcome, OutcomeUnknown, Tool
from opc_site.worker.exchanges import Exchange, answer, count_repeats, last_exchange, open_exchange
from opc_site.worker.leases import attempt_failed
from opc_site.worker.results import Unreadable, conclude, prompts, read_call

MAX_REPEATS = 5
REFUSAL_BYTES = 300
Tools = Mapping[str, Tool]


def begin(turn: Turn, tools: Tools, *, system: str) -> Action | None:
    """Starts the turn, or takes it up where its last holder left it. `system` is the thread's last one."""
    if turn.status != TurnStatus.RUNNING or turn.interrupted:
        return None
    kind = kind_of(turn)
    kind.started(turn)
    if turn.started_at is None:
        change(turn, started_at=current.get().now)
        turn.memo["exchange"] = None
        if kind.asks_model:
            if (wanted := prompts("system", agent=turn.agent, advice=advice_for(turn))) != system:
                append(turn, role="system", text=wanted)
            tell(turn, kind.prompt(turn))
    return _proceed(turn, tools)


def tell(turn: Turn, prompt: str = "") -> None:
    """Gives the thread the prompt, and whatever people have sent that it has not heard."""
    notes = [note.text for note in hear_notes(turn)] if kind_of(turn).hears_notes else []
    if turn.aside:
        notes.append(turn.aside)
        change(turn, aside="")
    if notes:
        prompt = prompts("notes", prompt=prompt, notes=notes)
    if prompt:
        append(turn, role="user", text=prompt)


def record_reply(turn: Turn, tools: Tools, *, reply: Reply, seconds: float) -> Action | None:
    settle(turn, reply.usage, outcome=CallOutcome.COMPLETED, seconds=seconds)
    if turn.status != TurnStatus.RUNNING:
        return None
    said = reply.message
    if not (said.text.strip() or said.calls or reply.cut_off or kind_of(turn).results(turn)):
        attempt_failed(turn, error=f"The model {turn.model} gave an empty reply.")
        return None
    change(turn, attempts=0, lost_leases=0, error="", calls_made=turn.calls_made + 1)
    calls = [[call.id, call.name, call.arguments] for call in said.calls]
    message = append(turn, role="assistant", text=said.text, calls=calls, provider_data=said.provider_data)
    exchange = open_exchange(turn, message)
    if reply.cut_off:
        answer(turn, exchange, "", prompts("cut_off"))
        _check_limits(turn, exchange, repeating="was cut off by the length limit")
        return None
    return _proceed(turn, tools)


def record_action(
    turn: Turn, tools: Tools, *, action_id: str, outcome: Outcome | OutcomeUnknown
) -> Action | None:
    """Even a cancelled turn's action is recorded, since it did take place."""
    action = get(turn.run, Action, action_id)
    if isinstance(outcome, Outcome):
        record_outcome(action, outcome)
    else:
        record_files(action, Outcome("", changes=outcome.changes, manifest=outcome.manifest))
        if action.status == ActionStatus.RUNNING:
            change(action, repeatable=False)
            mark_interrupted(action, cause=str(outcome))
    if turn.status != TurnStatus.RUNNING:
        return None
    change(turn, attempts=0, lost_leases=0, error="")
    return _proceed(turn, tools)


def record_leftovers(turn: Turn, *, action_id: str, outcome: Outcome) -> None:
    """Credits an interrupted action with what it did to the workspace."""
    record_files(get(turn.run, Action, action_id), outcome)


def _proceed(turn: Turn, tools: Tools) -> Action | None:
    if turn.interrupted:
        return None
    kind = kind_of(turn)
    if not kind.asks_model:
        return _carry_out(turn, tools)
    exchange = last_exchange(turn)
    if exchange is None or exchange.is_closed:
        return None
    _turn_away(turn, exchange)
    results = {model.tool: model for model in kind.results(turn)}
    others = [call for call in exchange.unanswered if call.name not in results]
    _enter_in_ledger(turn, exchange, others, tools)

    waiting = False
    for call in others:
        said: Answer | Wait
        if action := exchange.actions.get(call.id):
            if admit(turn, action, tools.get(action.tool)):
                return action
            failed = action.status != ActionStatus.EXECUTED
            said = Answer(report(action), must_read=failed) if action.finished_at else Wait()
        else:
            said = _answer_call(turn, call, tools)
        if isinstance(said, Wait):
            waiting = True
        else:
            answer(turn, exchange, call.id, said.text, must_read=said.must_read)
    if waiting:
        move(turn, TurnStatus.WAITING)
        return None

    if not exchange.is_closed:
        conclude(turn, exchange, results)
    if turn.is_open:
        _check_limits(turn, exchange, repeating="made the same call with the same result")
    return None


def _turn_away(turn: Turn, exchange: Exchange) -> None:
    seen = set()
    for call in exchange.unanswered:
        if words := kind_of(turn).turn_away(turn, call.name, again=call.name in seen):
            answer(turn, exchange, call.id, f"Refused: {words}")
        seen.add(call.name)


def _enter_in_ledger(turn: Turn, exchange: Exchange, calls: list[ToolCall], tools: Tools) -> None:
    for call in calls:
        if call.name in tools and call.id not in exchange.actions:
            if (arguments := parse_arguments(call.arguments)) is None:
                continue
            exchange.actions[call.id] = create(
                Action(
                    run=turn.run,
                    turn=turn,
                    agent=turn.agent,
                    subject=turn.subject,
                    call_id=call.id,
                    tool=call.name,
                    arguments=arguments,
                )
            )


def _answer_call(turn: Turn, call: ToolCall, tools: Tools) -> Answer | Wait:
    kind = kind_of(turn)
    if call.name in tools:
        return Answer("Not run: the arguments are not a JSON object.", must_read=True)
    if not (model := next((model for model in kind.calls(turn) if model.tool == call.name), None)):
        return Answer(f"There is no tool named {call.name} in this turn.")
    try:
        return kind.answer(turn, read_call(call, model), call.id)
    except (Unreadable, Refused) as problem:
        return Answer(f"Refused: {problem}", must_read=True)


def _carry_out(turn: Turn, tools: Tools) -> Action | None:
    actions = unfinished_actions(turn)
    for action in actions:
        if admit(turn, action, tools.get(action.tool)):
            return action
    if all(action.finished_at for action in actions):
        complete_turn(turn)
    else:
        move(turn, TurnStatus.WAITING)
    return None


def _check_limits(turn: Turn, exchange: Exchange, *, repeating: str) -> None:
    name, cap = turn.agent.name, 1 if kind_of(turn).optional else turn.run.session.max_calls
    if count_repeats(turn, exchange) >= MAX_REPEATS:
        refusal = next((said.text for said in exchange.answers.values() if said.must_read), "")
        error = f"{name} {repeating} {MAX_REPEATS} times in a row. {clip(refusal, REFUSAL_BYTES)}".strip()
    elif turn.calls_made >= cap:
        error = f"{name} reached the limit of {cap} model calls in one turn."
    else:
        return
    fail_turn(turn, error=error)
    kind_of(turn).looped(turn)

"""The two shapes of work as plain coroutines, over steps that the caller may have made durable."""

import asyncio

from tests.benchmarks.peers.clients import arguments_of
from tests.benchmarks.peers.prompts import DISPATCH, READ_FILE, SUBMIT_FINDINGS, opening


async def agent_loop(question, ask, read_file):
    messages = opening(question)
    while "tool_calls" in (reply := await ask(messages, [READ_FILE])):
        messages.append(reply)
        for call in reply["tool_calls"]:
            text = await read_file(**arguments_of(call))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
    return reply["content"]


async def roundtable(question, ask):
    plan = _result(await ask(opening(question), [DISPATCH]))
    seats = [ask(opening(question, each["goal"]), [SUBMIT_FINDINGS]) for each in plan["assignments"]]
    findings = [_result(reply)["summary"] for reply in await asyncio.gather(*seats)]
    return (await ask(opening(question, *findings), []))["content"]


def _result(reply):
    return arguments_of(reply["tool_calls"][0])

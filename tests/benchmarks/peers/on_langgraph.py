"""LangGraph, with its PostgreSQL checkpointer and `durability="sync"`: a step is stored before the next."""

import operator
from typing import Annotated, TypedDict
from uuid import uuid4

import uvloop
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Send
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from tests.benchmarks.peers.orders import SETUP, take_orders
from tests.benchmarks.peers.prompts import DISPATCH, SUBMIT_FINDINGS, file_text, opening
from tests.benchmarks.workloads import KEY, MODEL

CONNECTION = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}

model = ChatOpenAI(
    model=MODEL, base_url=SETUP.model, api_key=KEY, streaming=True, stream_usage=True, use_responses_api=False
)


@tool
async def read_file(path: str) -> str:
    """Read a text file."""
    return file_text(path)


def loop_graph():
    reader = model.bind_tools([read_file])

    async def agent(state):
        return {"messages": [await reader.ainvoke(state["messages"])]}

    graph = StateGraph(MessagesState).add_node(agent).add_node("tools", ToolNode([read_file]))
    return (
        graph.add_edge(START, "agent")
        .add_conditional_edges("agent", tools_condition)
        .add_edge("tools", "agent")
    )


class Table(TypedDict):
    question: str
    goals: list[str]
    findings: Annotated[list[str], operator.add]
    answer: str


def roundtable_graph():
    manager, expert = model.bind_tools([DISPATCH]), model.bind_tools([SUBMIT_FINDINGS])

    async def dispatch(state):
        reply = await manager.ainvoke(opening(state["question"]))
        return {"goals": [each["goal"] for each in reply.tool_calls[0]["args"]["assignments"]]}

    async def to_seats(state):
        return [Send("seat", {"question": state["question"], "goal": goal}) for goal in state["goals"]]

    async def seat(state):
        reply = await expert.ainvoke(opening(state["question"], state["goal"]))
        return {"findings": [reply.tool_calls[0]["args"]["summary"]]}

    async def synthesis(state):
        return {"answer": (await model.ainvoke(opening(state["question"], *state["findings"]))).content}

    graph = StateGraph(Table).add_node(dispatch).add_node(seat).add_node(synthesis)
    graph.add_edge(START, "dispatch").add_conditional_edges("dispatch", to_seats, ["seat"])
    return graph.add_edge("seat", "synthesis")


async def run(graph, state):
    config = {"configurable": {"thread_id": uuid4().hex}, "recursion_limit": 1_000_000}
    return await graph.ainvoke(state, config, durability="sync")


async def main():
    async with AsyncConnectionPool(SETUP.database, max_size=20, kwargs=CONNECTION, open=False) as pool:
        saver = AsyncPostgresSaver(pool)
        await saver.setup()
        looping, debating = (graph.compile(saver) for graph in (loop_graph(), roundtable_graph()))

        async def loop(question):
            return (await run(looping, {"messages": opening(question)}))["messages"][-1].content

        async def roundtable(question):
            return (await run(debating, {"question": question}))["answer"]

        await take_orders(loop=loop, roundtable=roundtable)


uvloop.run(main())

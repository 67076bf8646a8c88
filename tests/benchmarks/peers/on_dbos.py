"""DBOS: a workflow for each run, and a step, which it commits, for each model call and each tool call."""

import uvloop
from dbos import DBOS

from tests.benchmarks.peers import flows
from tests.benchmarks.peers.clients import CLIENTS
from tests.benchmarks.peers.orders import SETUP, take_orders
from tests.benchmarks.peers.prompts import file_text

database = SETUP.database or f"sqlite:///{SETUP.folder}/dbos.sqlite"
DBOS(config={"name": "benchmark", "system_database_url": database, "log_level": "WARNING"})
client = CLIENTS[SETUP.client]()


@DBOS.step()
async def ask(messages, tools):
    return await client.ask(messages, tools)


@DBOS.step()
async def read_file(path):
    return file_text(path)


@DBOS.workflow()
async def agent_loop(question):
    return await flows.agent_loop(question, ask, read_file)


@DBOS.workflow()
async def roundtable(question):
    return await flows.roundtable(question, ask)


async def main():
    DBOS.launch()
    try:
        await take_orders(loop=agent_loop, roundtable=roundtable)
    finally:
        DBOS.destroy()


uvloop.run(main())

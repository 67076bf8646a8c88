"""The floor: the same calls, with nothing stored."""

from functools import partial

import uvloop

from tests.benchmarks.peers.clients import CLIENTS
from tests.benchmarks.peers.flows import agent_loop, roundtable
from tests.benchmarks.peers.orders import SETUP, take_orders
from tests.benchmarks.peers.prompts import file_text


async def read_file(path):
    return file_text(path)


async def main():
    ask = CLIENTS[SETUP.client]().ask
    await take_orders(
        loop=partial(agent_loop, ask=ask, read_file=read_file), roundtable=partial(roundtable, ask=ask)
    )


uvloop.run(main())

"""Prints the CPU that one streamed call of 50 chunks costs: python -m tests.llm.measure_calls

The scripted server runs in this process, so only the calling thread's time is counted.
"""

import asyncio
import os
import time

import django
import uvloop

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from opc_site.llm.call import call_model, close_clients  # noqa: E402
from opc_site.llm.catalog import Catalog  # noqa: E402
from opc_site.llm.messages import Draft, Message, Request  # noqa: E402
from opc_site.llm.window import fit  # noqa: E402
from tests.llm.calling import FINDINGS, READ  # noqa: E402
from tests.support.model_server import ModelServer, say  # noqa: E402

MODELS = {
    "Chat Completions": "openai:gpt-5",
    "Responses": "azure:gpt-5",
    "Messages": "anthropic:claude-opus-5",
}
AT_ONCE, ROUNDS = 50, 10


async def milliseconds(ref, messages):
    model = await Catalog("", {}, {}).open(ref)
    history = [Message("assistant" if n % 2 else "user", "word " * 60) for n in range(messages + 1)]
    request, timings = Request("Be brief.", history, [READ], [FINDINGS]), []
    for _ in range(ROUNDS):
        started = time.thread_time()
        await asyncio.gather(*(call_model(model, fit(request, model), Draft()) for _ in range(AT_ONCE)))
        timings.append((time.thread_time() - started) * 1000 / AT_ONCE)
    await close_clients()
    return sorted(timings)[ROUNDS // 2]


if __name__ == "__main__":
    with ModelServer(lambda request: say("word " * 50).chunks(50)) as server:
        os.environ.update(server.environment, ANTHROPIC_BASE_URL=server.root)
        os.environ["AZURE_OPENAI_ENDPOINT"] = server.root
        for name, ref in MODELS.items():
            short, long = (uvloop.run(milliseconds(ref, messages)) for messages in (10, 100))
            print(f"{name}: {short:.2f} ms with 10 messages, {long:.2f} ms with 100")

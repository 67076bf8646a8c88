"""Uses the embedded model as OPC does, from this process or from another."""

import asyncio
import json
import os
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil

from opc_site.llm.embedded import open_embedded

SMALLEST = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITAL = "Which city is the capital of France?"
USER = """
import asyncio, sys, django
django.setup()
from opc_site.llm.embedded import open_embedded
from opc_site.llm.messages import ModelError
try:
    print(asyncio.run(open_embedded(sys.argv[1], None)).base_url, flush=True)
except ModelError as error:
    print(error, flush=True)
sys.stdin.read()
"""


def opened(name, progress=None):
    return asyncio.run(open_embedded(str(name), progress))


def post(model, path, body, key=None):
    connection = HTTPConnection(urlsplit(model.base_url).netloc, timeout=60)
    headers = {"Authorization": f"Bearer {key or model.api_key}", "Connection": "close"}
    connection.request("POST", path, json.dumps(body), headers)
    return connection.getresponse()


def chat(model, text, key=None, **options):
    body = {"messages": [{"role": "user", "content": text}], "temperature": 0, "max_tokens": 10, **options}
    return post(model, "/v1/chat/completions", body, key)


def answer(model, text, **options):
    return json.load(chat(model, text, **options))["choices"][0]["message"]["content"]


def servers():
    """This test's server processes, told from any others by their cache folder. Watchers come first."""
    found = [
        process
        for process in psutil.process_iter(["cmdline", "ppid"])
        if "opc_site.llm.embedded.server" in (command := " ".join(process.info["cmdline"] or []))
        and os.environ["XDG_CACHE_HOME"] in command
    ]
    return sorted(found, key=lambda process: process.info["ppid"] in [other.pid for other in found])

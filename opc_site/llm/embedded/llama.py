"""How llama.cpp is set up. docs/embedded-model.md has the measurements behind these choices."""

import json
import secrets
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import xllamacpp

from opc_site.llm.embedded.state import State
from opc_site.llm.messages import ModelError

SMALL_MODEL_BYTES = 10**9


def serve(path: Path, *, name: str, window: int, slots: int, log: Path) -> tuple[object, State]:
    """Returns the server, which serves for as long as it is referred to, and how to reach it."""
    key = secrets.token_urlsafe(32)
    params = xllamacpp.CommonParams()
    params.model.path = str(path)
    params.model_alias = {name}
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.ui = False
    params.endpoint_slots = False
    params.use_jinja = True
    params.n_parallel = slots
    params.n_ctx = window * slots
    # Prompts that lose their slot are kept for reuse, by default up to 8 GB of them.
    params.cache_ram_mib = 512
    if path.stat().st_size < SMALL_MODEL_BYTES:
        # Small models ramble at the usual temperature, and loop at a lower one unless repeats cost something.
        params.sampling.temp = 0.3
        params.sampling.penalty_repeat = 1.1
    try:
        server = xllamacpp.Server(params)
    except RuntimeError as error:
        raise ModelError(
            f"llama.cpp could not load {name}. The file may be damaged, of an unsupported architecture, or "
            f"too large for this machine's memory. Choose another model. The details are in {log}.",
            retryable=False,
        ) from error
    address = server.listening_address
    request = Request(f"{address}/props", headers={"Authorization": f"Bearer {key}"})
    with build_opener(ProxyHandler({})).open(request) as response:
        # llama.cpp shortens the window to what the model was trained for.
        window = json.load(response)["default_generation_settings"]["n_ctx"]
    return server, State(base_url=f"{address}/v1", api_key=key, name=name, window=window, slots=slots)

"""Turns a model's name into a GGUF file on this machine."""

import sys
from collections.abc import Callable
from pathlib import Path

from opc_site.llm.embedded import catalog
from opc_site.llm.embedded.repository import Repository
from opc_site.llm.embedded.state import State
from opc_site.llm.messages import ModelError


def obtain_default(tell: Callable[[State], None]) -> tuple[str, Path]:
    try:
        path = obtain(catalog.DEFAULT, tell)
    except ModelError as error:
        print(f"Using {catalog.STAND_IN}, because: {error}", file=sys.stderr)
        path = obtain(catalog.STAND_IN, tell)
        catalog.stand_in_marker().touch()
        return catalog.STAND_IN, path
    catalog.stand_in_marker().unlink(missing_ok=True)
    return catalog.DEFAULT, path


def obtain(name: str, tell: Callable[[State], None]) -> Path:
    if catalog.is_path(name):
        if not Path(name).is_file():
            raise ModelError(f"There is no model file at {name}. Check the path.", retryable=False)
        return Path(name)
    repository = Repository.named(name)
    converted = catalog.cache_folder() / "models" / f"{name.replace('/', '--')}.Q8_0.gguf"
    if converted.exists():
        return converted

    # Each of these imports would add to the start and the memory of a server that has no need of it.
    from opc_site.llm.embedded import hub

    files = hub.cached_files(repository)
    if not files:
        for file in hub.wanted_files(repository):
            if file.endswith(".safetensors"):
                from opc_site.llm.embedded.convert import require_convertible

                require_convertible(files[0].parent, name)
            files.append(hub.download(repository, file, tell))
    if files[0].suffix.lower() == ".gguf":
        return files[0]

    from opc_site.llm.embedded.convert import convert

    convert([file for file in files if file.suffix == ".safetensors"], converted, name, tell)
    return converted

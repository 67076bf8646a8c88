"""Which models OPC picks by itself, and where it keeps what it makes of them."""

from pathlib import Path

from platformdirs import user_cache_path

DEFAULT = "unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf"
STAND_IN = "HuggingFaceTB/SmolLM2-360M-Instruct"
TINY = ("HuggingFaceTB/SmolLM2-135M", "HuggingFaceTB/SmolLM2-360M")


def cache_folder() -> Path:
    return user_cache_path("opc")


def stand_in_marker() -> Path:
    """Exists while the last try at the default model has failed."""
    return cache_folder() / "default-model-missing"


def is_path(name: str) -> bool:
    """A repository's file has the form owner/repository/file.gguf, so other paths cannot be mistaken."""
    return name.startswith(("/", "~/", ".")) or (name.lower().endswith(".gguf") and name.count("/") < 2)

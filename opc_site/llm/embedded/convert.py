"""Converts a Llama-architecture safetensors model to an 8-bit GGUF file."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal

from opc_site.llm.embedded.state import State
from opc_site.llm.messages import ModelError

QUANT = gguf.GGMLQuantizationType.Q8_0
# llama.cpp has its text splitters built in, and a file names the one that its tokenizer's steps amount to.
SPLITTERS = {("Digits", "ByteLevel"): "smollm", ("ByteLevel",): "gpt-2"}


def require_convertible(folder: Path, name: str) -> None:
    """Needs only the small files, so that a model is refused before its weights are downloaded."""
    config = read_json(folder / "config.json")
    if config.get("model_type") != "llama":
        reason = f"its architecture is {config.get('model_type')}, and OPC converts only llama"
    elif rope(config).get("rope_type", rope(config).get("type", "default")) != "default":
        reason = "it uses RoPE scaling"
    elif "quantization_config" in config:
        reason = "its weights are already quantised"
    elif not splitter(read_json(folder / "tokenizer.json")):
        reason = "its tokenizer is not of the GPT-2 or SmolLM kind"
    elif not gguf.SpecialVocab(folder).chat_template:
        reason = "it has no chat template"
    else:
        return
    raise ModelError(
        f"OPC cannot convert {name}: {reason}. Name a GGUF repository of an instruct model instead.",
        retryable=False,
    )


def convert(weights: list[Path], target: Path, name: str, tell: Callable[[State], None]) -> None:
    folder = weights[0].parent
    require_convertible(folder, name)
    config = read_json(folder / "config.json")
    draft = target.with_suffix(f".{os.getpid()}.incomplete")
    writer = gguf.GGUFWriter(draft, "llama")
    writer.add_name(name)
    add_shape(writer, config)
    add_tokenizer(writer, folder, config["vocab_size"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = [item for file in weights for item in SafetensorsLocal(file).tensors.items()]
    for done, (source, tensor) in enumerate(tensors):
        percent = 100 * done // len(tensors)
        tell(State(progress=f"Converting {name.partition('/')[2]}: {percent}%", percent=percent))
        if known := names.get_name(source, try_suffixes=(".weight", ".bias")):
            add_tensor(writer, known, as_floats(tensor), config)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    except OSError as error:
        raise ModelError(
            f"The converted {name} could not be saved in {target.parent}: {error.strerror or error}. "
            "Free some space, or set XDG_CACHE_HOME to another folder.",
            retryable=False,
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(rope(config).get("rope_theta") or config.get("rope_theta", 10000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path, size: int) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    tokens = [f"[PAD{number}]" for number in range(size)]
    kinds = [gguf.TokenType.UNUSED] * size
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        tokens[added["id"]] = added["content"]
        kinds[added["id"]] = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter(tokenizer))
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True, n_vocab=size).add_to_gguf(writer, quiet=True)


def add_tensor(writer: gguf.GGUFWriter, name: str, values: np.ndarray, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    rotated = {"attn_q": heads, "attn_k": config.get("num_key_value_heads") or heads}
    if count := rotated.get(name.split(".")[-2]):
        # Transformers rotates the two halves of a head against each other, llama.cpp each adjacent pair.
        values = values.reshape(count, 2, -1, *values.shape[1:]).swapaxes(1, 2).reshape(values.shape)
    if values.ndim == 2 and values.shape[1] % gguf.GGML_QUANT_SIZES[QUANT][0] == 0:
        writer.add_tensor(name, gguf.quantize(values, QUANT), raw_dtype=QUANT)
    else:
        writer.add_tensor(name, values)


def as_floats(tensor: LocalTensor) -> np.ndarray:
    data = tensor.mmap_bytes()
    if tensor.dtype == "BF16":
        # NumPy has no bfloat16, which is the upper half of a float32.
        return (data.view("<u2").astype("<u4") << 16).view("<f4").reshape(tensor.shape)
    return data.view({"F16": "<f2", "F32": "<f4"}[tensor.dtype]).astype("<f4").reshape(tensor.shape)


def rope(config: dict[str, Any]) -> dict[str, Any]:
    return config.get("rope_parameters") or config.get("rope_scaling") or {}


def splitter(tokenizer: dict[str, Any]) -> str:
    first = tokenizer.get("pre_tokenizer") or {}
    return SPLITTERS.get(tuple(step.get("type") for step in first.get("pretokenizers", [first])), "")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())

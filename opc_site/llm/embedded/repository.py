"""Reads a model's name, and picks the files that it means from a Hugging Face repository."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from opc_site.llm.messages import ModelError

NAME = re.compile(r"(?P<id>[\w.-]+/[\w.-]+)(?::(?P<quant>[\w.-]+)|/(?P<file>.+\.gguf))?", re.IGNORECASE)
SHARD = re.compile(r"(?<=-)\d{5}(?=-of-(\d{5})\.\w+$)")
USUAL_QUANT = "Q4_K_M"
DESCRIPTIONS = ["config.json", "tokenizer.json", "tokenizer_config.json"]
TEMPLATE = "chat_template.jinja"


@dataclass(frozen=True)
class Repository:
    id: str
    quant: str = ""
    file: str = ""

    @classmethod
    def named(cls, name: str) -> "Repository":
        if not (match := NAME.fullmatch(name)):
            raise ModelError(
                f"{name!r} does not name an embedded model. Write owner/repository, owner/repository:QUANT, "
                "owner/repository/file.gguf, or the path of a .gguf file.",
                retryable=False,
            )
        return cls(**match.groupdict(default=""))

    def choose(self, files: Collection[str]) -> list[str]:
        """One GGUF model, else what a conversion needs with the weights last, else nothing."""
        models = gguf_models(files)
        if self.file:
            return shards(self.file) if self.file in files else []
        if models or self.quant:
            ending = re.compile(
                rf"(^|[-._/]){re.escape(self.quant or USUAL_QUANT)}(-\d+-of-\d+)?\.gguf$", re.I
            )
            matches = [file for file in models if ending.search(file)]
            if not matches and not self.quant and len(models) == 1:
                matches = models
            return shards(min(matches, key=len)) if matches else []
        weights = sorted(file for file in files if re.fullmatch(r"model(-\d+-of-\d+)?\.safetensors", file))
        if not weights or not set(DESCRIPTIONS) <= set(files):
            return []
        return DESCRIPTIONS + ([TEMPLATE] if TEMPLATE in files else []) + shards(weights[0])

    def no_match(self, files: Collection[str]) -> ModelError:
        if models := gguf_models(files):
            text = (
                f"{self.id} has no {self.file or self.quant or USUAL_QUANT}. "
                f"Name one of its files as {self.id}/FILE: {', '.join(models[:30])}."
            )
        elif self.file or self.quant:
            text = f"{self.id} has no GGUF files. Name a GGUF repository, or this one with nothing after it."
        else:
            text = f"{self.id} has neither GGUF files nor a safetensors chat model. Name a GGUF repository."
        return ModelError(text, retryable=False)


def gguf_models(files: Collection[str]) -> list[str]:
    # An mmproj file is a model's vision part, and a split model goes by its first file.
    return sorted(
        file
        for file in files
        if file.lower().endswith(".gguf") and "mmproj" not in file.lower() and shards(file)[0] == file
    )


def shards(file: str) -> list[str]:
    if not (match := SHARD.search(file)):
        return [file]
    return [SHARD.sub(f"{number:05}", file) for number in range(1, int(match[1]) + 1)] or [file]

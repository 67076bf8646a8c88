import re
from functools import cache
from pathlib import Path
from typing import Any

from django.template import Context, Engine, Template

TAG_LINE = re.compile(r"^ *(\{%[^%]*%\})\n", re.MULTILINE)


class Prompts:
    """The templates in the `prompts` folder beside a module. A line with only a tag leaves no blank line."""

    def __init__(self, module_file: str) -> None:
        self.folder = Path(module_file).parent / "prompts"

    def __call__(self, name: str, /, **values: Any) -> str:
        context = Context(values, autoescape=False, use_l10n=False)
        return str(_template(self.folder, name).render(context)).strip()


@cache
def _template(folder: Path, name: str) -> Template:
    source = (folder / f"{name}.txt").read_text(encoding="utf-8")
    return Engine(autoescape=False).from_string(TAG_LINE.sub(r"\1", source))

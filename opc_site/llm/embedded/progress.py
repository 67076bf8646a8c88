"""Shows a waiting caller how far the server has come."""

import sys
import time
from collections.abc import Callable
from contextlib import ExitStack

from opc_site.llm.embedded.state import State

LINE_SECONDS = 0.3


class Display:
    def __init__(self, stack: ExitStack, callback: Callable[[str], None] | None, *, bar: bool) -> None:
        self.callback = callback
        self.shown = ""
        self.due = 0.0
        self.bar = None
        if bar and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            self.bar = Progress(
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
            )
            stack.enter_context(self.bar)

    def show(self, state: State) -> None:
        if state.progress == self.shown or time.monotonic() < self.due:
            return
        self.shown, self.due = state.progress, time.monotonic() + LINE_SECONDS
        if self.callback:
            self.callback(state.progress)
        if self.bar:
            for task in self.bar.task_ids:
                self.bar.remove_task(task)
            total = None if state.percent is None else 100
            self.bar.add_task(state.progress, total=total, completed=state.percent or 0)

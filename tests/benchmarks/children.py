import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Settings for the user's own accounts, which could make a peer send traces or keys elsewhere.
FOREIGN = ("OPENAI_", "LANGSMITH_", "LANGCHAIN_", "DBOS")


@contextmanager
def child(module, *arguments):
    """A module of the benchmark in a process of its own, spoken to in lines."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}
    with subprocess.Popen(
        [sys.executable, "-m", f"tests.benchmarks.{module}", *arguments],
        cwd=ROOT,
        env=environment | {"no_proxy": "127.0.0.1", "PYTHONDONTWRITEBYTECODE": ""},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()

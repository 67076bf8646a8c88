"""The model's own process, and the small one that ends it when its last user has gone.

They are two because llama.cpp holds Python's lock for as long as a model loads, so no thread could end it.
"""

import fcntl
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NoReturn

from opc_site.llm.embedded import catalog
from opc_site.llm.embedded.state import State, write_state
from opc_site.llm.messages import ModelError

CLEAN_UP_SECONDS = 0.5


def main(folder: Path, state_fd: int, name: str, window: int, slots: int) -> None:
    tell = partial(write_state, state_fd)
    # A background job inherits SIGINT as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    lifeline, held = os.pipe()
    try:
        if child := os.fork():
            watch(child, folder, tell)
        else:
            os.close(held)
            threading.Thread(target=end_with_parent, args=(lifeline,), daemon=True).start()
            run(folder, name, window, slots, tell)
    except ModelError as error:
        traceback.print_exc()
        tell(State(error=str(error), retryable=error.retryable))
    except Exception as error:
        traceback.print_exc()
        tell(State(error=f"The embedded model failed to start: {error!r}. See {folder / 'server.log'}."))
    finally:
        # There is nothing to save, and llama.cpp's threads would hold up an orderly exit.
        os._exit(0)


def run(folder: Path, name: str, window: int, slots: int, tell: Callable[[State], None]) -> NoReturn:
    from opc_site.llm.embedded.llama import serve
    from opc_site.llm.embedded.sources import obtain, obtain_default

    name, path = (name, obtain(name, tell)) if name else obtain_default(tell)
    name = path.name if catalog.is_path(name) else name
    tell(State(progress=f"Loading {name.rpartition('/')[2]}"))
    _server, ready = serve(path, name=name, window=window, slots=slots, log=folder / "server.log")
    tell(ready)
    while True:
        time.sleep(3600)


def watch(child: int, folder: Path, tell: Callable[[State], None]) -> None:
    unused = threading.Event()

    def end_when_unused() -> None:
        with (folder / "users").open("a") as users:
            fcntl.flock(users, fcntl.LOCK_EX)
            unused.set()
            # The interrupt lets a download or a conversion remove its unfinished file.
            os.kill(child, signal.SIGINT)
            time.sleep(CLEAN_UP_SECONDS)
            os.kill(child, signal.SIGKILL)
            # Nobody may join a server that is ending, so the lock is kept to the last.
            threading.Event().wait()

    threading.Thread(target=end_when_unused, daemon=True).start()
    os.waitpid(child, 0)
    if unused.is_set():
        tell(State(ended=True))


def end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3], int(sys.argv[4]), int(sys.argv[5]))

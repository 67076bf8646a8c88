"""The model's own process: it obtains the file, serves it, and ends when its last user has gone."""

import fcntl
import os
import signal
import sys
import threading
import time
import traceback
from functools import partial
from pathlib import Path

from opc_site.llm.embedded import catalog
from opc_site.llm.embedded.state import State, write_state
from opc_site.llm.messages import ModelError

CLEAN_UP_SECONDS = 1


def main(folder: Path, state_fd: int, name: str, window: int, slots: int) -> None:
    tell = partial(write_state, state_fd)
    # A background job inherits SIGINT as ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        threading.Thread(target=end_when_unused, args=(folder, state_fd), daemon=True).start()
        from opc_site.llm.embedded.llama import serve
        from opc_site.llm.embedded.sources import obtain, obtain_default

        name, path = (name, obtain(name, tell)) if name else obtain_default(tell)
        name = path.name if catalog.is_path(name) else name
        tell(State(progress=f"Loading {name.rpartition('/')[2]}"))
        _server, ready = serve(path, name=name, window=window, slots=slots, log=folder / "server.log")
        tell(ready)
        while True:
            signal.pause()
    except ModelError as error:
        traceback.print_exc()
        tell(State(error=str(error), retryable=error.retryable))
    except KeyboardInterrupt:
        tell(State(ended=True))
    except Exception as error:
        traceback.print_exc()
        tell(State(error=f"The embedded model failed to start: {error!r}. See {folder / 'server.log'}."))
    finally:
        # There is nothing to save, and llama.cpp's threads would hold up an orderly exit.
        os._exit(0)


def end_when_unused(folder: Path, state_fd: int) -> None:
    with (folder / "users").open("a") as users:
        fcntl.flock(users, fcntl.LOCK_EX)
        # The interrupt lets a download or a conversion remove its unfinished file.
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        time.sleep(CLEAN_UP_SECONDS)
        try:
            write_state(state_fd, State(ended=True))
        finally:
            os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3], int(sys.argv[4]), int(sys.argv[5]))

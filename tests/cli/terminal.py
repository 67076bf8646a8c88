import os
import pty
import select
import subprocess
from contextlib import suppress

from tests.support.waiting import eventually


class Terminal:
    """A command whose stdin and stderr are a terminal. Its stdout is a pipe."""

    def __init__(self, site, *arguments):
        self.near, far = pty.openpty()
        self.unread = ""
        self.process = subprocess.Popen(
            [site.program, *arguments],
            env=site.environment,
            stdin=far,
            stdout=subprocess.PIPE,
            stderr=far,
            text=True,
            start_new_session=True,
        )
        os.close(far)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.communicate()
        os.close(self.near)

    def read_until(self, words):
        def arrived():
            with suppress(OSError):
                if select.select([self.near], [], [], 0)[0]:
                    self.unread += os.read(self.near, 65536).decode()
            return words in self.unread

        eventually(arrived, what=words)
        shown, _, self.unread = self.unread.partition(words)
        return shown

    def answer(self, prompt, line):
        """Returns what was shown before the prompt."""
        shown = self.read_until(prompt)
        os.write(self.near, f"{line}\n".encode())
        return shown

    def finish(self):
        stdout, _ = self.process.communicate(timeout=30)
        return self.process.returncode, stdout

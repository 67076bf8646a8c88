from opc_site.text import storable

# A byte that is not text becomes three, and an outcome holds at most 1 MB.
KEPT_BYTES = 150_000


class Output:
    """The start and the end of what a command prints."""

    def __init__(self) -> None:
        self.size = 0
        self._head = bytearray()
        self._tail = bytearray()

    def add(self, data: bytes) -> None:
        self.size += len(data)
        room = KEPT_BYTES - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[:-KEPT_BYTES]

    def text(self) -> str:
        missing = self.size - len(self._head) - len(self._tail)
        gap = f"\n[... {missing:,} bytes left out ...]\n" if missing else ""
        return storable((self._head + gap.encode() + self._tail).decode(errors="replace"))

"""Server-sent events, read from raw bytes."""

from typing import Any

from opc_site.llm.codec import loads

# Far above any real reply, and a bound on what a broken server can make a worker hold.
STREAM_BYTES = 128 * 1024 * 1024
DONE = {"type": "done"}


class Garbled(Exception):
    """The stream is not what the wire format says."""


class EventReader:
    def __init__(self) -> None:
        self.seen_any = False
        self._size = 0
        self._partial: list[bytes] = []
        self._unparsed: list[bytes] = []
        self._other: list[bytes] = []

    def feed(self, data: bytes) -> list[Any]:
        """The JSON of each event that `data` completes."""
        self._size += len(data)
        if self._size > STREAM_BYTES:
            raise Garbled("a reply without end")
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if not end:
            self._partial.append(data)
            return []
        lines = b"".join([*self._partial, data[:end]]).splitlines()
        self._partial = [data[end:]]
        events = []
        for line in lines:
            if not self.seen_any:
                line = line.removeprefix(b"\xef\xbb\xbf")
            if line.startswith((b"data:", b"error:")):
                self.seen_any = True
                if (event := self._parse(line)) is not None:
                    events.append(event)
            elif not self.seen_any and not line.startswith((b":", b"event:")):
                self._other.append(line)
        return events

    def close(self) -> list[Any]:
        """The last event, or the whole body of a server that answered in one piece."""
        events = self.feed(b"\n")
        if self._unparsed:
            raise Garbled("an event that is not JSON")
        if not self.seen_any and (whole := loads(b"\n".join(self._other))) is not None:
            return [whole]
        return events

    def _parse(self, line: bytes) -> Any:
        name, _, payload = line.partition(b":")
        if self._unparsed:
            # An event may spread its JSON over several lines.
            if len(self._unparsed) > 1000 or len(self._unparsed[0]) > 100_000:
                raise Garbled("an event that is not JSON")
            event = loads(b"\n".join([*self._unparsed, payload]))
        elif (payload := payload.strip()) == b"[DONE]":
            return DONE
        elif not payload:
            return None
        else:
            event = loads(payload)
        if event is None:
            self._unparsed.append(payload)
            return None
        self._unparsed.clear()
        return event if name == b"data" else {"type": "error", "error": event}

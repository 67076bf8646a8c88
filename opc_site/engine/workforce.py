"""Whether anything is there to carry out turns. Only the workers know, and they are a layer above."""

from collections.abc import Callable

WORKFORCES: list[Callable[[str], bool]] = []


def register_workforce(serves_session: Callable[[str], bool]) -> None:
    WORKFORCES.append(serves_session)


def is_staffed(session_id: str) -> bool:
    """Whether any worker could take this session's turns."""
    return any(serves_session(session_id) for serves_session in WORKFORCES)

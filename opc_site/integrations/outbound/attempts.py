from dataclasses import dataclass


@dataclass(frozen=True)
class Outcome:
    """What became of one attempt at a delivery."""

    delivered: bool
    text: str
    retry_after: float = 0
    # The receiver wants no more.
    gone: bool = False

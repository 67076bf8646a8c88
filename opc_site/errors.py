"""What services raise beside Django's ValidationError. Each text is written for a person."""


class Conflict(Exception):
    """The thing is no longer active, or is in the wrong state for this."""


class TooLarge(Exception):
    """The input is past a documented limit."""

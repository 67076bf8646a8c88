"""Pages that keep themselves current. Each is a few parts, which are drawn again when their stamps change.

A part is drawn once for all readers with the same role, so its template gets `member` and no request.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

# What turns say about why they cannot start yet, by turn id.
Progress = Mapping[str, str]


class Part(NamedTuple):
    """The template gives one element, whose id is the part's name."""

    template: str
    context: dict[str, Any]


@dataclass(frozen=True)
class Look:
    # By part, anything that differs whenever the part would.
    stamps: dict[str, object]
    # The unfinished run that the page shows, and its running turns, whose streamed text it takes.
    run_id: str = ""
    speaking: frozenset[str] = field(default_factory=frozenset)


class LivePage:
    """A page asks for it with `data-live="name"` or `data-live="name/key"`."""

    name: ClassVar[str]
    # The least time between two updates.
    pause_seconds: ClassVar[float] = 0.3

    def __init__(self, team_id: str, key: str = "") -> None:
        self.team_id, self.key = team_id, key

    @property
    def subject(self) -> str:
        """The id of the team or session whose runs change it."""
        return self.team_id

    def look(self, progress: Progress) -> Look | None:
        """Cheap, since it follows every change. None if the team has no such page."""
        raise NotImplementedError

    def load(self, parts: Collection[str], progress: Progress) -> dict[str, Part]:
        raise NotImplementedError


LIVE_PAGES: dict[str, type[LivePage]] = {}


def register_live_pages(*pages: type[LivePage]) -> None:
    LIVE_PAGES.update({page.name: page for page in pages})

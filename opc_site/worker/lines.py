"""Where turns wait, inside one worker, for a provider's slot or for a budget's reservations."""

import asyncio
from collections import deque


class Line:
    """First come, first served within a team. The teams take turns."""

    def __init__(self) -> None:
        self.teams: dict[str, deque[asyncio.Future[None]]] = {}

    def join(self, team_id: str, *, at_front: bool = False) -> asyncio.Future[None]:
        place = asyncio.get_running_loop().create_future()
        waiting = self.teams.setdefault(team_id, deque())
        (waiting.appendleft if at_front else waiting.append)(place)
        return place

    def call_next(self) -> bool:
        while self.teams:
            team_id = next(iter(self.teams))
            waiting = self.teams.pop(team_id)
            place = waiting.popleft()
            if waiting:
                self.teams[team_id] = waiting
            if not place.done():
                place.set_result(None)
                return True
        return False


class Slots:
    """This worker's calls to one provider. The database holds the limit across workers."""

    def __init__(self) -> None:
        self.taken = 0
        self.line = Line()

    def try_take(self, limit: int) -> bool:
        free = self.taken < limit
        self.taken += free
        return free

    async def take(self, limit: int, team_id: str) -> None:
        if self.try_take(limit):
            return
        place = self.line.join(team_id)
        try:
            await place
        except asyncio.CancelledError:
            if not place.cancelled():
                self.give_up()
            raise

    def give_up(self) -> None:
        if not self.line.call_next():
            self.taken -= 1


class Lines:
    """Turns that the database turned away, by what blocked them. Only the first of each line tries again."""

    def __init__(self) -> None:
        self.lines: dict[str, Line] = {}

    def join(self, scope: str, team_id: str, *, at_front: bool) -> asyncio.Future[None]:
        return self.lines.setdefault(scope, Line()).join(team_id, at_front=at_front)

    def nudge(self, *scopes: str) -> None:
        for scope in scopes:
            if scope in self.lines and not self.lines[scope].call_next():
                del self.lines[scope]

    def waited_for(self) -> set[str]:
        return {scope for scope, line in self.lines.items() if line.teams}

    def nudge_all(self) -> None:
        """For what other workers have freed."""
        self.nudge(*self.lines)

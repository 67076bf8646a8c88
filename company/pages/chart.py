"""An organization's roles, as the tree that `company/chart.html` draws."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from company.models import Role

# Roles further down are listed level with this one, each naming its manager.
DEEPEST = 5
# A larger chart starts with its larger teams folded.
UNFOLDED_ROLES = 40
LARGE_TEAM = 6
SIDE_BY_SIDE = 4


@dataclass
class Node:
    role: Role
    # Whatever the page's own template shows of the role.
    detail: Any = None
    reports: list["Node"] = field(default_factory=list)
    # How many roles are below it, at any depth.
    size: int = 0
    # Its manager's title, where its place does not show that.
    manager: str = ""
    folds: bool = False
    is_open: bool = True

    @property
    def is_wide(self) -> bool:
        return len(self.reports) > SIDE_BY_SIDE


def draw_chart(
    roles: Sequence[Role], *, details: Mapping[str, Any] | None = None, reveal: Collection[str] = ()
) -> Node:
    """The top role. `roles` come with their agents, and the teams of those in `reveal` start unfolded."""
    reports: dict[str, list[Role]] = defaultdict(list)
    for role in roles:
        reports[role.reports_to].append(role)
    titles, revealed = {role.slug: role.title for role in roles}, with_managers(roles, reveal)
    above_all = Node(reports[""][0])
    placed: list[tuple[Node, Node]] = []
    todo = [(above_all.role, above_all, 0)]
    while todo:
        role, home, depth = todo.pop()
        node = Node(role, (details or {}).get(role.slug))
        node.manager = titles[role.reports_to] if depth > DEEPEST else ""
        home.reports.append(node)
        placed.append((node, home))
        todo += [(each, node if depth < DEEPEST else home, depth + 1) for each in reports[role.slug][::-1]]
    for node, home in reversed(placed):
        home.size += node.size + 1
        node.folds = node.size > LARGE_TEAM and home is not above_all
        node.is_open = len(roles) <= UNFOLDED_ROLES or node.role.slug in revealed
    return above_all.reports[0]


def with_managers(roles: Sequence[Role], slugs: Collection[str]) -> set[str]:
    managers = {role.slug: role.reports_to for role in roles}
    found: set[str] = set()
    for slug in slugs:
        while slug in managers and slug not in found:
            found.add(slug)
            slug = managers[slug]
    return found

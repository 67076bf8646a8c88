"""The saved roundtables that every team starts with, and their upkeep."""

from typing import Any

from opc_site.agents.models import Agent
from opc_site.engine.models import SavedSettings
from opc_site.engine.saved import saved_settings_of
from opc_site.teams.models import Team
from opc_site.tools.models import McpServer

MODE = "roundtable"
# Slug, name, description, whether every seat answers, and the seats. The first is the default.
PRESETS = [
    (
        "experts",
        "Ask the experts",
        "A moderator picks the few experts that your question needs, or answers a simple one itself.",
        False,
        [
            *("analyst", "skeptic", "strategist", "architect", "security-reviewer"),
            *("product-lead", "customer-advocate", "finance-lead", "editor"),
        ],
    ),
    (
        "second-opinion",
        "Second opinion",
        "An analyst, a skeptic and a strategist each answer blind, then review one another.",
        True,
        ["analyst", "skeptic", "strategist"],
    ),
    (
        "design-review",
        "Design review",
        "Architecture, security and product take apart a technical plan.",
        True,
        ["architect", "security-reviewer", "product-lead"],
    ),
    (
        "business-case",
        "Business case",
        "Strategy, finance, the customer and a skeptic weigh a decision.",
        True,
        ["strategist", "finance-lead", "customer-advocate", "skeptic"],
    ),
]


def install_roundtables(*, team: Team, **_signal: Any) -> None:
    for position, (slug, name, description, everyone, seats) in enumerate(PRESETS):
        SavedSettings.objects.create(
            team=team,
            slug=slug,
            name=name,
            description=description,
            mode=MODE,
            is_default=position == 0,
            settings={
                "manager": "opc-moderator",
                "seats": [f"opc-{seat}" for seat in seats],
                "dispatch": "all" if everyone else "manager",
            },
        )


def unseat(*, agent: Agent, **_signal: Any) -> None:
    """Takes a deleted agent out of the saved roundtables, and deletes any that is left with nobody."""
    for saved in saved_settings_of(agent.team).filter(mode=MODE):
        seats = [slug for slug in saved.settings.get("seats", []) if slug != agent.slug]
        manager = "" if saved.settings.get("manager") == agent.slug else saved.settings.get("manager", "")
        if seats or manager:
            saved.settings |= {"seats": seats, "manager": manager}
            if not manager:
                saved.settings.pop("plan_providers", None)
            saved.save(update_fields=["settings"])
        else:
            saved.delete()


def drop_provider(*, instance: McpServer, **_signal: Any) -> None:
    """Takes a deleted MCP server out of the saved roundtables, which could not be started otherwise."""
    for saved in SavedSettings.objects.filter(team_id=instance.team_id, mode=MODE):
        if instance.slug in (slugs := saved.settings.get("plan_providers", [])):
            saved.settings["plan_providers"] = [slug for slug in slugs if slug != instance.slug]
            saved.save(update_fields=["settings"])

"""What people are shown of an import, before it and after it."""

from collections import Counter
from typing import Any

from django.utils.translation import gettext as _

from company.exchange.bundle import AgentDraft, Bundle, SkillDraft
from company.exchange.forms import ConfirmForm
from company.exchange.importing import Entry, Outcome, Report, import_bundle, kept_note
from company.organizations import OrganizationPlan
from opc_site.teams.models import Team

OPENING_CHARACTERS = 1500
SUBJECTS_SHOWN = 200
# What needs a decision comes first.
ORDER = [Outcome.KEPT, Outcome.NEW, Outcome.UNCHANGED]


def preview(bundle: Bundle, *, team: Team) -> dict[str, Any]:
    confirm = ConfirmForm.offering(bundle, team=team)
    report = import_bundle(team=team, bundle=bundle, dry_run=True)
    outcomes = {entry.outcome for entry in report.entries()}
    drafts: list[dict[str, Any]] = [bundle.organizations, bundle.agents, bundle.skills]
    sections = []
    for (label, entries), found in zip(_kinds(report), drafts, strict=True):
        if slugs := sorted(entries, key=lambda slug: ORDER.index(entries[slug].outcome)):
            sections.append((label, [{"entry": entries[slug], **_details(found[slug])} for slug in slugs]))
    return {
        "confirm": confirm,
        "counts": _counts(report, kept=_("%d different from the team's")),
        "sections": sections,
        "warnings": [note for note in report.notes.told(SUBJECTS_SHOWN).items() if note[0] != kept_note()],
        "differs": Outcome.KEPT in outcomes,
        "nothing_new": outcomes == {Outcome.UNCHANGED},
    }


def summary(report: Report) -> str:
    return " ".join(_counts(report, kept=_("%d left out")))


def _kinds(report: Report) -> list[tuple[str, dict[str, Entry]]]:
    return [
        (_("Organizations"), report.organizations),
        (_("Agents"), report.agents),
        (_("Skills"), report.skills),
    ]


def _counts(report: Report, *, kept: str) -> list[str]:
    words = {
        Outcome.NEW: _("%d new"),
        Outcome.UNCHANGED: _("%d already here"),
        Outcome.KEPT: kept,
        Outcome.REPLACED: _("%d replaced"),
    }
    lines = []
    for label, entries in _kinds(report):
        if counts := Counter(entry.outcome for entry in entries.values()):
            told = ", ".join(word % counts[outcome] for outcome, word in words.items() if counts[outcome])
            lines.append(f"{label}: {told}.")
    return lines


def _details(draft: OrganizationPlan | AgentDraft | SkillDraft) -> dict[str, Any]:
    if isinstance(draft, OrganizationPlan):
        titles = {role.slug: role.title or role.slug for role in draft.roles}
        roles = [(titles[role.slug], titles.get(role.reports_to or "")) for role in draft.roles]
        return {"description": draft.description, "roles": roles}
    text = draft.instructions
    return {
        "description": draft.description,
        "opening": text if len(text) <= OPENING_CHARACTERS else f"{text[:OPENING_CHARACTERS]}…",
        "skills": draft.skills if isinstance(draft, AgentDraft) else [],
    }

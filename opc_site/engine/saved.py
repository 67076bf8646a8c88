"""A session's settings under a name."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from opc_site.engine.models import SavedSettings, Session
from opc_site.engine.modes import parse
from opc_site.engine.sessions import create_session, find_mode
from opc_site.teams.models import Team, User


def saved_settings_of(team: Team) -> QuerySet[SavedSettings]:
    """The default comes first."""
    return SavedSettings.objects.filter(team=team).order_by("-is_default", "id")


def save_settings(
    *,
    team: Team,
    slug: str,
    name: str,
    mode: str,
    settings: Mapping[str, Any],
    description: str = "",
    is_default: bool = False,
    replacing: SavedSettings | None = None,
) -> SavedSettings:
    chosen = find_mode(mode)
    parsed = parse(chosen.settings, settings)
    chosen.check(team, parsed)
    saved = replacing or SavedSettings(team=team)
    saved.slug, saved.name, saved.description, saved.is_default = slug, name, description, is_default
    saved.mode, saved.settings = mode, parsed.model_dump(mode="json", exclude_unset=True)
    saved.clean_fields(exclude=["settings"])
    try:
        with transaction.atomic():
            if is_default:
                saved_settings_of(team).update(is_default=False)
            saved.save()
    except IntegrityError:
        raise ValidationError({"slug": _("This slug is taken.")}) from None
    return saved


def delete_saved(*, saved: SavedSettings) -> None:
    saved.delete()


def session_from(
    *, saved: SavedSettings, by: User | None, settings: Mapping[str, Any] | None = None
) -> Session:
    """A new session with the saved settings, over which `settings` are laid."""
    return create_session(
        team=saved.team, by=by, mode=saved.mode, settings={**saved.settings, **(settings or {})}
    )

"""Who changed a session's files, and when."""

from typing import Any

from django.db.models import F, Max, QuerySet
from django.db.models.functions import Coalesce

from opc_site.engine.models import FileVersion, Session


def versions_of(session: Session) -> QuerySet[FileVersion, Any]:
    """Newest first, each with its `author`, and for an action its `turn_id`."""
    return session.file_versions.order_by("-id").annotate(
        author=Coalesce("action__agent__name", "uploaded_by__username"),
        turn_id=F("action__turn_id"),
    )


def last_versions(session: Session, **filters: Any) -> QuerySet[FileVersion, Any]:
    """The newest version of each path."""
    newest = session.file_versions.filter(**filters).values("path").annotate(last=Max("id")).values("last")
    return versions_of(session).filter(id__in=newest)


def deleted_paths(session: Session) -> list[str]:
    return list(last_versions(session).filter(after="").values_list("path", flat=True))

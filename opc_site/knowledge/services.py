"""Every write to a team's notes and documents, and the search of them."""

from itertools import islice

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from opc_site import limits
from opc_site.errors import Conflict, TooLarge
from opc_site.knowledge.models import Document, Passage
from opc_site.knowledge.passages import cut
from opc_site.knowledge.uploads import Upload
from opc_site.search.matching import best_matches
from opc_site.teams.models import Team, User
from opc_site.text import storable


def passages_of(team_id: str) -> QuerySet[Passage]:
    return Passage.objects.filter(document__team_id=team_id)


def search_knowledge(*, team_id: str, query: str, limit: int) -> list[Passage]:
    return best_matches(passages_of(team_id), storable(query[: limits.SEARCH_CHARACTERS]), limit)


@transaction.atomic
def create_note(*, team: Team, title: str, text: str, by: User | None = None) -> Document:
    return _save(Document(team=team), title=title, text=text, by=by)


@transaction.atomic
def save_upload(*, team: Team, upload: Upload, title: str = "", by: User | None = None) -> Document:
    """Replaces the text of an earlier file of the same name, so that links to it go on working."""
    document, _new = Document.objects.select_for_update(no_key=True).get_or_create(
        team=team, file_name=upload.name, defaults={"title": upload.name, "size": 0}
    )
    return _save(document, title=title or document.title, text=upload.text, by=by)


@transaction.atomic
def update_document(
    *, document: Document, title: str | None = None, text: str | None = None, by: User | None = None
) -> Document:
    """Changes only what is given."""
    current = Document.objects.select_for_update(no_key=True).filter(id=document.id).first()
    if current is None:
        raise Conflict(_("This document has been deleted."))
    if current.file_name and text not in (None, current.text):
        raise ValidationError({"text": _("This is the text of a file. Upload the file again to change it.")})
    return _save(
        current,
        title=current.title if title is None else title,
        text=current.text if text is None else text,
        by=by,
    )


@transaction.atomic
def delete_document(*, document: Document) -> None:
    # The lock keeps an edit from adding passages meanwhile.
    for current in Document.objects.select_for_update().filter(id=document.id).only("id"):
        current.delete()


def _save(document: Document, *, title: str, text: str, by: User | None) -> Document:
    document.title = " ".join(storable(title).split())
    document.text = storable(text).replace("\r\n", "\n").strip()
    document.size, document.updated_by = len(document.text.encode()), by
    if not document.file_name and document.size > limits.NOTE_BYTES:
        raise TooLarge(
            _("A note can have at most %d MB. Upload it as a file.") % (limits.NOTE_BYTES // limits.MB)
        )
    document.clean_fields(exclude=["team", "updated_by"])
    parts = list(islice(cut(document.text), limits.KNOWLEDGE_PASSAGES + 1))
    if not parts:
        raise ValidationError(_("It has no text. If it is a scan, run text recognition on it first."))
    if len(parts) > limits.KNOWLEDGE_PASSAGES:
        most = f"{limits.KNOWLEDGE_PASSAGES:,}"
        raise TooLarge(_("A document can have at most %s pages or sections. Split it.") % most)
    document.save()
    document.passages.all().delete()
    Passage.objects.bulk_create(
        Passage(document=document, number=number, title=document.title, place=place, text=part)
        for number, (place, part) in enumerate(parts, 1)
    )
    return document

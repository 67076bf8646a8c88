from django.db import models
from django.urls import reverse

from opc_site.ids import Identified
from opc_site.teams.models import Team, User


class Document(Identified):
    """A note that a person wrote, or the text of a file that they uploaded."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="documents")
    title = models.CharField(max_length=255)
    # Empty for a note.
    file_name = models.CharField(max_length=255, blank=True)
    size = models.PositiveIntegerField(help_text="Bytes of text.")
    updated_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    updated_at = models.DateTimeField(auto_now=True)
    # Last, so that SQLite can read the other columns without reading through it.
    text = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["team", "file_name"], condition=~models.Q(file_name=""), name="one_document_a_file"
            )
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def url(self) -> str:
        return reverse("document", args=[self.id])


class Passage(Identified):
    """A part of a document: what a search finds, and what an agent cites."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="passages", db_index=False)
    number = models.PositiveIntegerField()
    # The document's, so that a search can match some words here and others in the text.
    title = models.CharField(max_length=255)
    # Its page, sheet or heading.
    place = models.CharField(max_length=200, blank=True)
    text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "number"], name="one_passage_a_number")]

    def __str__(self) -> str:
        return f"{self.title}, {self.place}" if self.place and self.place != self.title else self.title

    @property
    def url(self) -> str:
        return f"{reverse('document', args=[self.document_id])}?passage={self.number}"

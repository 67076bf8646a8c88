from django.db import models

from opc_site.ids import Identified
from opc_site.teams.models import User


class Identity(Identified):
    """Who a user is at an OpenID Connect provider. Names and addresses can change hands, and this cannot."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities", db_index=False)
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "identities"
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_user_an_identity"),
            models.UniqueConstraint(fields=["user", "issuer"], name="one_identity_an_issuer"),
        ]

    def __str__(self) -> str:
        return f"{self.user} at {self.issuer}"

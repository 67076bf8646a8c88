"""Sends `access_revoked` from model signals, so that cascades and the admin cannot miss it."""

from functools import partial
from typing import Any

from django.contrib.auth.signals import user_logged_out
from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver

from opc_site.teams.models import Member, Token, User
from opc_site.teams.signals import access_revoked


def announce(member_id: str, token_id: str | None) -> None:
    transaction.on_commit(partial(access_revoked.send, Member, member_id=member_id, token_id=token_id))


@receiver(post_delete, sender=Member)
def member_deleted(instance: Member, **kwargs: Any) -> None:
    announce(instance.id, None)


@receiver(post_delete, sender=Token)
def token_deleted(instance: Token, **kwargs: Any) -> None:
    announce(instance.member_id, instance.id)


@receiver(user_logged_out)
def signed_out(user: User | None, **kwargs: Any) -> None:
    if user:
        for member in user.memberships.all():
            announce(member.id, None)


@receiver(post_save, sender=User)
def user_saved(instance: User, **kwargs: Any) -> None:
    # Django keeps a new password in `_password` until the save is over.
    if not instance.is_active or getattr(instance, "_password", None):
        signed_out(user=instance)
    if not instance.is_active:
        for token in Token.objects.filter(member__user=instance):
            announce(token.member_id, token.id)

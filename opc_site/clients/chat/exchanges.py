"""Which run answers a chat request: an earlier attempt's, the conversation's next, or a new session's."""

from contextlib import suppress
from datetime import timedelta

from django.db.models import QuerySet, Sum
from django.utils import timezone

from opc_site.clients.chat.requests import ChatRequest
from opc_site.clients.models import Exchange
from opc_site.engine.controls import cancel_run
from opc_site.engine.locking import batched
from opc_site.engine.models import Run, RunStatus, SavedSettings
from opc_site.engine.saved import saved_settings_of, session_from
from opc_site.engine.sessions import lock_last_run
from opc_site.engine.steering import relay_message, send_message, title_from
from opc_site.errors import Conflict
from opc_site.teams.idempotency import KEPT_FOR
from opc_site.teams.models import Member, Team

# Longer than the ten minutes after which OpenAI's clients give up on a reply that was lost on its way.
RETRIED_WITHIN = timedelta(minutes=15)
HOPELESS = (RunStatus.FAILED, RunStatus.CANCELLED)
TOKENS = ("input_tokens", "output_tokens", "cached_tokens")


def models_of(team: Team) -> QuerySet[SavedSettings]:
    return saved_settings_of(team).filter(mode="roundtable")


def open_exchange(
    *, member: Member, saved: SavedSettings, asked: ChatRequest, key: str, is_retry: bool
) -> Exchange:
    """`key` is the request's Idempotency-Key, and `is_retry` is the client's word that it tried before."""
    with batched():
        # Of two attempts at once, the second must find the first.
        _lock(member.id)
        digest = asked.digest(key)
        same = (
            Exchange.objects.filter(member=member, request=digest).select_related("run").order_by("id").last()
        )
        if same and _is_repeated(same, keyed=bool(key), is_retry=is_retry):
            same.owns_run = False
            same.save(update_fields=["owns_run"])
            return same
        exchange = Exchange(member=member, request=digest)
        if not _go_on(exchange, asked):
            session = session_from(
                saved=saved, by=member.user, settings={"title": title_from(asked.question)}
            )
            exchange.run = send_message(session=session, text=asked.as_goal(), by=member.user)
            exchange.owns_run = True
        exchange.save(force_insert=True)
    return exchange


def _lock(member_id: str) -> None:
    Member.objects.select_for_update(no_key=True).get(id=member_id)


def _is_repeated(earlier: Exchange, *, keyed: bool, is_retry: bool) -> bool:
    """Otherwise the person has asked for another answer to the same question."""
    age = timezone.now() - (earlier.replied_at or earlier.run.finished_at or timezone.now())
    if is_retry and age < RETRIED_WITHIN:
        return True
    owed = earlier.replied_at is None or earlier.deferred
    return age < KEPT_FOR and (keyed or (owed and earlier.run.status not in HOPELESS))


def _go_on(exchange: Exchange, asked: ChatRequest) -> bool:
    """Takes up the session whose last reply the conversation ends with, unless it has gone on since."""
    member = exchange.member
    before = Exchange.objects.filter(member=member, leads_to=asked.digest_before()).order_by("id").last()
    if before is None:
        return False
    session, run = lock_last_run(before.run.session_id)
    if run is None or run.id != before.run_id or run.exchanges.filter(id__gt=before.id).exists():
        return False
    exchange.run = run
    # After word that a person must decide, a message is not passed on. It only fetches the outcome.
    if not before.deferred:
        with suppress(Conflict):
            exchange.run = relay_message(session=session, text=asked.question, by=member.user)
    exchange.owns_run = exchange.run.id != run.id
    return True


def record_reply(*, exchange: Exchange, run: Run, leads_to: str, deferred: bool) -> None:
    """Its usage is what the run has spent that no earlier reply has counted."""
    earlier = run.exchanges.filter(id__lt=exchange.id)
    counted = earlier.aggregate(**{name: Sum(name, default=0) for name in TOKENS})
    for name in TOKENS:
        setattr(exchange, name, max(getattr(run, name) - counted[name], 0))
    Exchange.objects.filter(id=exchange.id).update(
        leads_to=leads_to,
        deferred=deferred,
        replied_at=timezone.now(),
        **{name: getattr(exchange, name) for name in TOKENS},
    )


def abandon_exchange(*, exchange: Exchange) -> None:
    """Cancels the run, unless someone else may be waiting for it."""
    with suppress(Conflict, Member.DoesNotExist), batched():
        _lock(exchange.member_id)
        if Exchange.objects.filter(id=exchange.id, owns_run=True, replied_at=None).exists():
            cancel_run(run=exchange.run, by=exchange.member.user)

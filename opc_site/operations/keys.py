"""Changing the secret key.

Stored secrets are found by their form, in every column of text or JSON, so no column has to be declared.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cryptography.fernet import InvalidToken, MultiFernet
from django.apps import apps
from django.conf import settings
from django.contrib.sessions.models import Session as SignIn
from django.db import connection, transaction
from django.db.models import TextField
from django.db.models.functions import Cast

from opc_site import environment, home
from opc_site.errors import Conflict
from opc_site.operations.solitude import alone
from opc_site.operations.tables import Table, allow_long_transaction, columns_of, is_text, tables_of
from opc_site.teams.secrets import cipher

# A Fernet token's version, and the leading zeros of its time.
START = "gAAAAA"
TOKEN = re.compile(START + r"[\w-]{90,}={0,2}", re.ASCII)


@dataclass
class Rekeyed:
    secrets: int = 0
    # Values that look like stored secrets and that no key opens, by column.
    unreadable: Counter[str] = field(default_factory=Counter)


def key_is_given() -> bool:
    return bool(environment.text("OPC_SECRET_KEY"))


def rotate_key() -> Rekeyed:
    """It can be cut short at any point: the earlier key stays in use for reading until all is committed."""
    keys = [settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS]
    if key_is_given() and len(set(keys)) == 1:
        raise Conflict(
            "The key comes from OPC_SECRET_KEY, which only you can change. Set it to the new key, set "
            "OPC_OLD_SECRET_KEY to the one in use, and run this again."
        )
    with alone():
        if not key_is_given():
            keys.insert(0, home.new_key())
            home.store_keys(settings.OPC_HOME, keys)
        with transaction.atomic():
            rekeyed = encrypt_again(keys)
            SignIn.objects.all().delete()
        home.store_old_keys(settings.OPC_HOME, [])
    return rekeyed


def encrypt_again(keys: Sequence[str]) -> Rekeyed:
    """Puts under the first key whatever any of them opens. Call it in a transaction."""
    allow_long_transaction()
    rekeyed, ciphers = Rekeyed(), cipher(*keys)
    for table in tables_of(apps).values():
        for column in filter(is_text, columns_of(table).values()):
            _encrypt_column(table, column, ciphers, rekeyed)
    return rekeyed


def _encrypt_column(table: Table, column: Any, ciphers: MultiFernet, rekeyed: Rekeyed) -> None:
    def renewed(token: re.Match[str]) -> str:
        try:
            fresh = ciphers.rotate(token[0]).decode()
        except InvalidToken:
            # Vendors' own opaque values have this form too, but those are inside a larger text.
            if token[0] == token.string:
                rekeyed.unreadable[f"{table._meta.db_table}.{column.column}"] += 1
            return token[0]
        rekeyed.secrets += 1
        return fresh

    name, key, text = map(
        connection.ops.quote_name, (table._meta.db_table, table._meta.pk.column or "", column.column)
    )
    rows = table._base_manager.annotate(as_stored=Cast(column.attname, TextField()))
    found = rows.filter(as_stored__contains=START).order_by().values_list("pk", "as_stored")
    changes = [(new, pk) for pk, old in found.iterator() if (new := TOKEN.sub(renewed, old)) != old]
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {name} SET {text} = %s WHERE {key} = %s", changes)

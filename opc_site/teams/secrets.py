"""Secrets at rest: encrypted with a key derived from the server's secret key."""

import base64
from functools import cache

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.utils.crypto import salted_hmac


class UnreadableSecret(Exception):
    def __init__(self) -> None:
        super().__init__(
            "A stored secret was saved under another OPC_SECRET_KEY. "
            "Restore that key, or enter the secret again."
        )


@cache
def _cipher(secret_key: str) -> Fernet:
    key = salted_hmac("opc.secrets", "at rest", secret=secret_key, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


def encrypt(secret: str) -> str:
    return _cipher(settings.SECRET_KEY).encrypt(secret.encode()).decode() if secret else ""


def decrypt(stored: str) -> str:
    try:
        return _cipher(settings.SECRET_KEY).decrypt(stored).decode() if stored else ""
    except InvalidToken:
        raise UnreadableSecret from None

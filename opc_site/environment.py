"""Reads settings from the environment. A blank counts as unset, and a malformed value is refused by name."""

import math
import os
from typing import Any, TypeVar
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

Number = TypeVar("Number", int, float)

SHORTEST_TOKEN = 16
YES, NO = ("1", "true", "yes", "on"), ("", "0", "false", "no", "off")


def text(name: str) -> str:
    return os.environ.get(name, "").strip()


def number(name: str, default: Number) -> Number:
    """A number above zero, which must be whole if `default` is."""
    try:
        value = type(default)(text(name) or default)
    except ValueError:
        value = 0
    if not 0 < value < math.inf:
        kind = "a whole number" if isinstance(default, int) else "a number"
        raise malformed(name, f"{kind} above 0, or unset it to use {default:g}")
    return value


def flag(name: str) -> bool:
    if text(name).lower() not in YES + NO:
        raise malformed(name, "true or false")
    return text(name).lower() in YES


def choice(name: str, *choices: str) -> str:
    """The first is the default."""
    if (value := text(name).lower() or choices[0]) not in choices:
        raise malformed(name, f"one of {', '.join(choices)}")
    return value


def token(name: str) -> str:
    if 0 < len(text(name)) < SHORTEST_TOKEN:
        raise ImproperlyConfigured(
            f"{name} is short enough to guess. Give it {SHORTEST_TOKEN} characters or more, such as the "
            "output of `openssl rand -hex 32`."
        )
    return text(name)


def origin(name: str) -> str:
    if not (value := text(name).rstrip("/").lower()):
        return ""
    try:
        url = urlsplit(value)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid or value != f"{url.scheme}://{url.netloc}":
        raise malformed(name, "an address with no path, such as https://opc.example.com")
    return value


def postgresql(name: str) -> dict[str, Any]:
    try:
        known = text(name).partition("://")[0] in ("postgres", "postgresql")
        database = environ.Env.db_url_config(text(name)) if known else {}
    except ValueError:
        database = {}
    if not database.get("NAME"):
        # The value is not shown, since it may hold a password.
        raise ImproperlyConfigured(
            f"{name} is not the address of a PostgreSQL database. Write it as postgres://USER:PASSWORD@HOST:5432/"
            "DATABASE, with any special character in the password percent-encoded, or unset it to use SQLite."
        )
    return database


def smtp(name: str) -> dict[str, Any]:
    try:
        known = text(name).partition("://")[0] in ("smtp", "smtp+tls", "smtp+ssl")
        server = environ.Env.email_url_config(text(name)) if known else {}
    except ValueError:
        server = {}
    if not server.get("EMAIL_HOST") or not server.get("EMAIL_PORT"):
        # The value is not shown, since it may hold a password.
        raise ImproperlyConfigured(
            f"{name} is not the address of a mail server. Write it as smtp+tls://USER:PASSWORD@HOST:587, "
            "with any special character in the user and password percent-encoded, or unset it."
        )
    if not (text("OPC_URL") and "@" in text("OPC_EMAIL_FROM")):
        raise ImproperlyConfigured(
            f"With {name}, also set OPC_URL, to which emails link, and OPC_EMAIL_FROM, the sender's address."
        )
    return server


def malformed(name: str, wanted: str) -> ImproperlyConfigured:
    return ImproperlyConfigured(f"{name} is {text(name)!r}, which OPC cannot use. Set it to {wanted}.")

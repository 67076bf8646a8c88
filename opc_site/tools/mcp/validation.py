"""What a server's address and secrets must look like. No message here repeats a secret."""

import re
from collections.abc import Mapping
from pathlib import PurePath

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from opc_site.teams.addresses import check_url
from opc_site.text import UNSTORABLE
from opc_site.tools.mcp.server import WORKSPACE

SECRETS = 50
SECRET_CHARACTERS = 8000
COMMAND_CHARACTERS = 50_000

HEADER_NAME = re.compile(r"[A-Za-z0-9_-]{1,100}")
HEADER_VALUE = re.compile(r"[!-~]([ -~]*[!-~])?")
OUR_HEADERS = re.compile(r"host|connection|content-.*|transfer-encoding|accept(-encoding)?|mcp-.*", re.I)
VARIABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,99}")


def check_address(url: str, command: list[str]) -> None:
    if bool(url) == bool(command):
        raise ValidationError({"url": _("Give either a URL or a command.")})
    if url:
        try:
            check_url(url)
        except ValidationError as error:
            raise ValidationError({"url": error}) from None
    elif problem := command_problem(command):
        raise ValidationError({"command": problem})


def command_problem(command: list[str]) -> str:
    program, whole = command[0], " ".join(command)
    if len(whole) > COMMAND_CHARACTERS or UNSTORABLE.search(whole):
        return _("A command is plain text of at most %(limit)s characters.") % {"limit": COMMAND_CHARACTERS}
    if not program or WORKSPACE in program or ("/" in program and not PurePath(program).is_absolute()):
        return _("Start with a program that is on PATH, or with its full path.")
    return ""


def check_secrets(field: str, secrets: Mapping[str, str]) -> None:
    """`field` is `headers` or `env`."""
    if len(secrets) > SECRETS or any(len(value) > SECRET_CHARACTERS for value in secrets.values()):
        problem = _("Give at most %(count)s, of at most %(size)s characters each.")
        raise ValidationError({field: problem % {"count": SECRETS, "size": SECRET_CHARACTERS}})
    for name, value in secrets.items():
        if problem := (header_problem if field == "headers" else variable_problem)(name, value):
            raise ValidationError({field: problem})


def header_problem(name: str, value: str) -> str:
    if not HEADER_NAME.fullmatch(name):
        return _("A header's name has only letters, digits, hyphens and underscores.")
    if OUR_HEADERS.fullmatch(name):
        return _("OPC sets the header %(name)s itself.") % {"name": name}
    if not HEADER_VALUE.fullmatch(value):
        return _("The value of %(name)s must be one line of ASCII text.") % {"name": name}
    return ""


def variable_problem(name: str, value: str) -> str:
    if not VARIABLE_NAME.fullmatch(name):
        return _("A variable's name has only letters, digits and underscores, and no digit first.")
    if UNSTORABLE.search(value):
        return _("The value of %(name)s must be plain text.") % {"name": name}
    return ""

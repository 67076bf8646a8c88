"""What `serve`, `web` and `worker` share: their options, the port, and the start-up message."""

import errno
import resource
import socket
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from ipaddress import ip_address

from django.conf import settings
from django.core.management import CommandError
from django.template.defaultfilters import pluralize

from opc_site.cli.database import prepare_database, require_shared_key
from opc_site.cli.default_model import describe_model
from opc_site.cli.supervisor import supervise
from opc_site.operations.solitude import mark_in_use
from opc_site.teams.models import Team
from opc_site.teams.services import setup_link_path

MOST_WORKERS = 64
OPEN_FILES = 10_240


def add_address_options(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default 127.0.0.1)")
    parser.add_argument(
        "--port", type=partial(between, 0, 65535), default=8000, help="default 8000; 0 takes any free port"
    )


def add_workers_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--workers",
        type=partial(between, 1, MOST_WORKERS),
        default=1,
        metavar="N",
        help="worker processes (default 1); each carries out many turns at once",
    )


def serve(*, address: tuple[str, int] | None, workers: int, upgrade: bool = False) -> None:
    mark_in_use()
    prepare_database(upgrade=upgrade)
    require_shared_key()
    _allow_open_files()
    listener = _listen(*address) if address else None
    supervise(listener=listener, workers=workers, greeting="\n".join(_greeting(listener, workers)))


def between(least: int, most: int, text: str) -> int:
    if not (text.isdecimal() and least <= int(text) <= most):
        raise ArgumentTypeError(f"give a whole number from {least} to {most}")
    return int(text)


def _allow_open_files() -> None:
    """Every open page and every model call is a socket, and the usual limit is 256 or 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(OPEN_FILES, hard)), hard))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(
            (host.strip("[]"), port), family=family, backlog=2048, dualstack_ipv6=host.strip("[]") == "::"
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            problem = f"Port {port} is already in use, perhaps by another OPC. Stop that program, or choose"
            raise CommandError(f"{problem} another port with --port.") from error
        if error.errno == errno.EACCES:
            raise CommandError(f"This user may not open port {port}. Choose a --port above 1023.") from error
        raise CommandError(
            f"OPC cannot listen on {host}: {error.strerror}. Give --host an address of this machine, such as "
            "127.0.0.1, or 0.0.0.0 for all of them."
        ) from error
    # Connections inherit this. Without it, a small reply can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _greeting(listener: socket.socket | None, workers: int) -> Iterator[str]:
    if listener:
        yield from _where_to_go(*listener.getsockname()[:2])
    else:
        yield f"OPC is running {workers} worker{pluralize(workers)}."
    if workers:
        yield describe_model(Team.objects.order_by("created_at").first())
    yield f"Data folder: {settings.OPC_HOME}"
    yield "Press Ctrl-C to stop."


def _where_to_go(host: str, port: int) -> Iterator[str]:
    everywhere = ip_address(host).is_unspecified
    name = "127.0.0.1" if everywhere else f"[{host}]" if ":" in host else host
    url = settings.OPC_URL or f"http://{name}:{port}"
    yield f"OPC is running at {url}" + (f" (port {port} here)" if settings.OPC_URL else "")
    if everywhere and not settings.OPC_URL:
        yield (
            "To open it from other machines, set OPC_URL to the address that they will use, such as "
            f"OPC_URL=http://{socket.gethostname()}:{port}, and restart."
        )
    if path := setup_link_path():
        yield f"\nOpen this link to create the first account. It works once:\n\n    {url}{path}\n"

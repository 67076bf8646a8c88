"""Keeps requests to addresses that users or models choose away from private networks."""

import asyncio
import socket
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

if TYPE_CHECKING:
    from aiohttp import TCPConnector

GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# Some versions of Python call these global: protocol assignments, and Azure's host agent.
INTERNAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


class AddressRefused(Exception):
    """Not an OSError, which HTTP clients would report as a failure to connect, and retry."""

    def __init__(self, host: str) -> None:
        super().__init__(
            _("%(host)s is a private address. An operator can allow it by adding it to OPC_ALLOW_HOSTS.")
            % {"host": host}
        )


def is_public(address: str) -> bool:
    """Whether an IP address is on the internet. An IPv6 address that carries an IPv4 one is judged by it."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        carried = IPv4Address(ip.packed[-4:]) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        if carried is None:
            return ip in GLOBAL_UNICAST and ip.is_global
        ip = carried
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in INTERNAL)


def literal(host: str) -> str | None:
    """The IP address that `host` spells, also as `127.1` or `0x7f000001`. None for a name."""
    with suppress(ValueError):
        return str(ip_address(host))
    with suppress(OSError, ValueError):
        return socket.inet_ntoa(socket.inet_aton(host.rstrip(".")))
    return None


def is_allowed(host: str, port: int) -> bool:
    host = host.lower().rstrip(".")
    in_url = f"[{host}]" if ":" in host else host
    return not {host, in_url, f"{in_url}:{port}"}.isdisjoint(settings.OPC_ALLOW_HOSTS)


def refuse_private(host: str, port: int, addresses: Iterable[str]) -> None:
    if not is_allowed(host, port) and not all(map(is_public, addresses)):
        raise AddressRefused(host)


def lookup(host: str, port: int) -> list[str]:
    if address := literal(host):
        return [address]
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def check_url(url: str) -> None:
    """Validates an address as it is entered. Connecting must check again, since DNS can change."""
    malformed = ValidationError(_("Enter a full address that starts with http:// or https://."))
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        raise malformed from None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise malformed
    if not url.isprintable() or " " in url or "\\" in parts.netloc:
        raise malformed
    if "@" in parts.netloc:
        raise ValidationError(_("Leave the user name and password out of the address."))
    try:
        refuse_private(parts.hostname, port, lookup(parts.hostname, port))
    except socket.gaierror:
        return
    except UnicodeError:
        raise malformed from None
    except AddressRefused as refusal:
        raise ValidationError(str(refusal)) from None


async def resolve_public(host: str, port: int) -> list[str]:
    """The addresses of `host`, for a client to pin to. Raises AddressRefused, or OSError if it has none."""
    addresses = await asyncio.to_thread(lookup, host, port)
    refuse_private(host, port, addresses)
    return addresses


def guarded_connector(**kwargs: Any) -> "TCPConnector":
    """An aiohttp connector that raises AddressRefused instead of connecting to a private address.

    It judges the host that it connects to, so a session that uses it must not use a proxy.
    """
    return _connector_class()(**kwargs)


@cache
def _connector_class() -> "type[TCPConnector]":
    from aiohttp import TCPConnector
    from aiohttp.abc import ResolveResult

    class GuardedConnector(TCPConnector):
        # A custom resolver would not do: aiohttp never shows it an IP literal.
        async def _resolve_host(self, host: str, port: int, traces: Any = None) -> list[ResolveResult]:
            if address := literal(host):
                refuse_private(host, port, [address])
            found = await super()._resolve_host(host, port, traces)
            refuse_private(host, port, (entry["host"] for entry in found))
            return found

    return GuardedConnector

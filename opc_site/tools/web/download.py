"""One HTTP request, through the address guard, and bounded in time, size and redirects."""

import asyncio
from dataclasses import dataclass
from typing import Any

from opc_site import limits
from opc_site.teams.addresses import AddressRefused, guarded_connector
from opc_site.tools.tool import ToolError

USER_AGENT = "Mozilla/5.0 (compatible; OPC)"


@dataclass(frozen=True)
class Download:
    url: str
    status: int
    content_type: str
    charset: str
    content: bytes


async def download(method: str, url: str, **options: Any) -> Download:
    """`options` are aiohttp's. Raises ToolError unless an answer, of any status, arrives whole."""
    import aiohttp

    try:
        async with (
            asyncio.timeout(limits.FETCH_SECONDS),
            aiohttp.ClientSession(
                connector=guarded_connector(), headers={"User-Agent": USER_AGENT}, max_field_size=65_536
            ) as session,
            session.request(method, url, max_redirects=limits.FETCH_REDIRECTS + 1, **options) as response,
        ):
            content = bytearray()
            # These are decompressed bytes.
            async for chunk in response.content.iter_any():
                content += chunk
                if len(content) > limits.FETCH_BYTES:
                    raise ToolError(f"The answer is larger than {limits.FETCH_BYTES // limits.MB} MB.")
            return Download(
                str(response.url),
                response.status,
                response.content_type,
                response.charset or "",
                bytes(content),
            )
    except AddressRefused as refusal:
        raise ToolError(str(refusal)) from None
    except TimeoutError:
        raise ToolError(f"No whole answer came within {limits.FETCH_SECONDS:g} seconds.") from None
    except aiohttp.TooManyRedirects:
        raise ToolError(f"There were more than {limits.FETCH_REDIRECTS} redirects.") from None
    except aiohttp.RedirectClientError:
        raise ToolError("It redirects to something that is not an http or https address.") from None
    except (aiohttp.NonHttpUrlClientError, ValueError):
        raise ToolError("Give a full address that starts with http:// or https://.") from None
    except aiohttp.ClientConnectorError as error:
        raise ToolError(f"No connection to {error.host}:{error.port} ({error.os_error}).") from None
    except aiohttp.ClientError as error:
        raise ToolError(f"The answer was cut off or is not valid HTTP ({type(error).__name__}).") from None

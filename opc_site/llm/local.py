"""The embedded model, as a provider like any other."""

from collections.abc import Callable, Iterable

from opc_site.llm.embedded import embedded_notice, open_embedded
from opc_site.llm.embedded.catalog import TINY
from opc_site.llm.endpoints import LOCAL, Endpoint
from opc_site.llm.models import Kind
from opc_site.llm.prices import FREE
from opc_site.llm.resolved import Model

MAX_OUTPUT = 2048


async def open_local(name: str, progress: Callable[[str], None] | None = None) -> Model:
    server = await open_embedded(name, progress)
    ref = f"{LOCAL}:{server.name}"
    endpoint = Endpoint(
        slug=LOCAL,
        kind=Kind.COMPATIBLE,
        base_url=server.base_url,
        api_key=server.api_key,
        origin="embedded",
        key=ref,
        concurrency=server.concurrency,
        schema_mode=True,
    )
    tiny = server.name.startswith(TINY)
    # The name stays as it was asked for, so that the same server can be opened again.
    return Model(ref, name, endpoint, server.window, MAX_OUTPUT, FREE, server.notice, tiny)


def warnings_about(refs: Iterable[str]) -> list[str]:
    """What a reader must know of an answer that these models wrote."""
    names = {ref.removeprefix(f"{LOCAL}:") for ref in refs if ref.startswith(f"{LOCAL}:")}
    return [embedded_notice(name) for name in sorted(names) if name.startswith(TINY)]

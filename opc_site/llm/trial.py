"""One small real call, to learn whether a model works."""

import asyncio
from dataclasses import dataclass
from time import monotonic

from django.utils.translation import gettext as _

from opc_site.llm.call import call_model, close_clients
from opc_site.llm.catalog import Catalog, load_catalog, split_ref
from opc_site.llm.endpoints import LOCAL
from opc_site.llm.messages import Draft, Message, ModelError, Request
from opc_site.teams.models import Team

PATIENCE_SECONDS = 45
GREETING = Request("", [Message("user", "Reply with the word OK.")], max_output=64)


@dataclass(frozen=True)
class Trial:
    ok: bool
    detail: str


def try_model(*, team: Team, model: str) -> Trial:
    """A blank tries the default. It never starts the embedded model, which may mean a long download."""
    return asyncio.run(_try(load_catalog(team.id), model))


async def _try(catalog: Catalog, ref: str) -> Trial:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            ref = ref or await catalog.default_ref()
            if split_ref(ref)[0] == LOCAL:
                return Trial(
                    False, _("The embedded model starts with the first run. Ask a question to try it.")
                )
            model, started = await catalog.open(ref), monotonic()
            reply = await call_model(model, GREETING, Draft())
    except ModelError as error:
        return Trial(False, str(error))
    except TimeoutError:
        text = _("%(model)s did not answer within %(seconds)d seconds. If it is still loading, try again.")
        return Trial(False, text % {"model": ref, "seconds": PATIENCE_SECONDS})
    finally:
        await close_clients()
    if reply.usage.cost_usd is None:
        text = _(
            "%(model)s answered in %(seconds).1f s. Its price is unknown: add one to see what runs cost."
        )
    else:
        text = _("%(model)s answered in %(seconds).1f s.")
    return Trial(True, text % {"model": model.ref, "seconds": monotonic() - started})

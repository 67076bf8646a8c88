from contextlib import suppress

from pydantic import BaseModel, Field

from opc_site.limits import TOOL_RESULT_BYTES
from opc_site.tools.arguments import define_tool
from opc_site.tools.tool import Caller, Effect, Outcome, Risk, ToolError
from opc_site.tools.web.download import download
from opc_site.tools.web.readable import readable

# The rest is room for the address and the note, so that a part reaches the model uncut.
PART_BYTES = TOOL_RESULT_BYTES - 5_000
ERROR_CHARACTERS = 2_000


class FetchUrl(BaseModel):
    url: str = Field(max_length=8_000)
    offset: int = Field(0, ge=0)


async def fetch_url(caller: Caller, arguments: FetchUrl) -> Outcome:
    page = await download("GET", arguments.url.strip())
    source = f"URL: {page.url[:2_000]}"
    if page.status >= 300:
        said = ""
        with suppress(ToolError):
            said = (await readable(page))[:ERROR_CHARACTERS]
        return Outcome(f"{source}\nThe server answered HTTP {page.status}.\n\n{said}".strip(), failed=True)
    text = await readable(page)
    part = text[arguments.offset :][:PART_BYTES].encode()[:PART_BYTES].decode(errors="ignore")
    end = arguments.offset + len(part)
    if end < len(text):
        part += f"\n[This has {len(text)} characters. Go on with offset={end}.]"
    return Outcome(f"{source}\n{part or '[No text.]'}")


FETCH_URL = define_tool(
    name="fetch_url",
    description="Read a web page, text file or PDF at an http(s) address.",
    arguments=FetchUrl,
    run=fetch_url,
    effect=Effect.EXTERNAL,
    risk=Risk.R2,
    idempotent=True,
    looks_up=True,
)

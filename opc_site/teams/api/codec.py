"""JSON in and out."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import IO, Any

import orjson
from django.utils.translation import gettext as _
from rest_framework.exceptions import ParseError
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.request import Request
from rest_framework.utils.encoders import JSONEncoder

from opc_site import limits
from opc_site.errors import TooLarge


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        body = stream.read(limits.JSON_BYTES + 1)
        if len(body) > limits.JSON_BYTES:
            raise TooLarge(_("A JSON body can be at most %d MB.") % (limits.JSON_BYTES // limits.MB))
        try:
            data = orjson.loads(body.removeprefix(BOM_UTF8))
        except orjson.JSONDecodeError as error:
            raise ParseError(_("The body is not valid JSON: %s") % error) from None
        if not isinstance(data, dict):
            raise ParseError(_("The body must be a JSON object."))
        if b"\\u0000" in body or body.count(b"[") + body.count(b"{") > limits.JSON_DEPTH:
            refuse_unstorable(data)
        return data


def refuse_unstorable(data: dict[str, Any]) -> None:
    level: list[Any] = [data]
    for _depth in range(limits.JSON_DEPTH + 1):
        below: list[Any] = []
        for value in level:
            if isinstance(value, dict):
                below += [*value, *value.values()]
            elif isinstance(value, list):
                below += value
            elif isinstance(value, str) and "\x00" in value:
                raise ParseError(_("Text cannot hold the NUL character. Remove it."))
        if not below:
            return
        level = below
    raise ParseError(_("JSON can be nested at most %d deep.") % limits.JSON_DEPTH)


def encode_other(value: object) -> object:
    if isinstance(value, Decimal):
        return orjson.Fragment(f"{value:f}")
    return JSONEncoder().default(value)


class JsonRenderer(JSONRenderer):
    ensure_ascii = True

    def render(
        self,
        data: Any,
        accepted_media_type: str | None = None,
        renderer_context: Mapping[str, Any] | None = None,
    ) -> bytes:
        if data is None:
            return b""
        try:
            return orjson.dumps(data, encode_other, orjson.OPT_NON_STR_KEYS | orjson.OPT_UTC_Z)
        except orjson.JSONEncodeError:
            # A model's tool arguments may hold what orjson refuses, such as an integer past 64 bits.
            return super().render(data)


class IgnoreAccept(DefaultContentNegotiation):
    """There is one format, and a client that asks for a file's own type still gets its errors."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type

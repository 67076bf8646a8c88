"""Static files straight from the packages, with no collectstatic step."""

import hashlib
from functools import cache
from pathlib import Path

from django.contrib.staticfiles import finders
from django.contrib.staticfiles.storage import StaticFilesStorage
from django.http import HttpRequest, HttpResponse
from whitenoise.middleware import WhiteNoiseMiddleware
from whitenoise.responders import StaticFile


@cache
def version(name: str) -> str:
    path = finders.find(name)
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:12] if path and Path(path).is_file() else ""


class VersionedStorage(StaticFilesStorage):
    """Addresses change with the content, so browsers keep a file for good and still see an upgrade."""

    def url(self, name: str | None) -> str:
        stamp = version(name or "")
        return super().url(name) + (f"?v={stamp}" if stamp else "")


class StaticFilesMiddleware(WhiteNoiseMiddleware):
    def serve(self, static_file: StaticFile, request: HttpRequest) -> HttpResponse:
        # WhiteNoise streams from a blocking file, which ASGI warns about. Ours are small: send them whole.
        found = static_file.get_response(request.method, request.META)
        response = HttpResponse(found.file or b"", status=found.status, headers=dict(found.headers))
        current = request.GET.get("v") == version(request.path_info.removeprefix(self.static_prefix))
        response["Cache-Control"] = "max-age=31536000, immutable" if current else "no-cache"
        return response

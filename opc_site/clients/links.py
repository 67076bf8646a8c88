from urllib.parse import quote

from django.urls import reverse


def session_link(origin: str, session_id: str) -> str:
    return origin + reverse("session", args=[session_id])


def download_link(origin: str, session_id: str, path: str) -> str:
    return f"{origin}{reverse('api:file-list', args=[session_id])}{quote(path)}"

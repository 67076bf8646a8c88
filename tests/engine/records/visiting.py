from asgiref.sync import async_to_sync
from django.urls import reverse

from opc_site.engine.files import upload_file
from tests.support.model_server import say

PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d4944415478da63f8cfc0f01f00050001ff56c72f0d0000000049454e44ae426082"
)


def url(name, *args):
    return reverse(name, args=[getattr(arg, "id", arg) for arg in args])


def upload(session, name, content):
    return upload_file(session=session, name=name, chunks=[content], by=session.created_by)[0]


def in_turn(*replies):
    """A script that gives these replies one by one, and then ends the turn."""
    waiting = iter(replies)
    return lambda request: next(waiting, say("Done."))


@async_to_sync
async def downloaded(response):
    assert response.status_code == 200
    return b"".join([chunk async for chunk in response.streaming_content])

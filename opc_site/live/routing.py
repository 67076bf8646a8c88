from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.urls import path, re_path

from opc_site.live.sockets import NoSocket, PageSocket, RunSocket
from opc_site.live.tailer import tailer

sockets: list[Any] = [
    path("ws/runs/<slug:run_id>/", RunSocket.as_asgi()),
    path("ws/pages/", PageSocket.as_asgi()),
    re_path("", NoSocket.as_asgi()),
]


def with_sockets(pages: Any) -> Any:
    router = ProtocolTypeRouter({"http": pages, "websocket": URLRouter(sockets)})

    async def application(scope: Any, receive: Any, send: Any) -> None:
        # Daphne has no start-up event.
        tailer.start()
        await router(scope, receive, send)

    return application

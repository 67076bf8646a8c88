from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter


def with_sockets(pages: Any) -> Any:
    return ProtocolTypeRouter({"http": pages, "websocket": URLRouter([])})

import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "opc_site.settings")
pages = get_asgi_application()

# These import models, which Django has only now loaded.
from opc_site.live.pacing import paced  # noqa: E402
from opc_site.live.routing import with_sockets  # noqa: E402
from opc_site.live.transport import bound_request_bodies, fed_from_disk  # noqa: E402

bound_request_bodies()
application = with_sockets(fed_from_disk(paced(pages)))

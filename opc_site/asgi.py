import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "opc_site.settings")
django.setup(set_prefix=False)

# These import models, which Django has only now loaded.
from opc_site.live.handler import PooledHandler  # noqa: E402
from opc_site.live.pacing import paced  # noqa: E402
from opc_site.live.routing import with_sockets  # noqa: E402
from opc_site.live.transport import bound_request_bodies, fed_from_disk  # noqa: E402

bound_request_bodies()
application = with_sockets(fed_from_disk(paced(PooledHandler())))

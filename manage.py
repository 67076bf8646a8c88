#!/usr/bin/env python
import os

from opc_site.cli.main import manage

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "opc_site.settings")
    manage()

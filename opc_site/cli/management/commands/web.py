from argparse import ArgumentParser
from typing import Any

from opc_site.cli.command import OpcCommand
from opc_site.cli.serving import add_address_options, serve


class Command(OpcCommand):
    help = "Serves the pages and the API. Runs wait until `opc worker` runs somewhere."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        serve(address=(host, port), workers=0)

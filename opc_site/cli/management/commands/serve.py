from argparse import ArgumentParser
from typing import Any

from opc_site.cli.command import OpcCommand
from opc_site.cli.serving import add_address_options, add_workers_option, serve


class Command(OpcCommand):
    help = "Migrates the database, then runs the pages, the API and the workers until Ctrl-C."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_address_options(parser)
        add_workers_option(parser)

    def handle(self, *, host: str, port: int, workers: int, **options: Any) -> None:
        serve(address=(host, port), workers=workers, upgrade=True)

from argparse import ArgumentParser
from typing import Any

from opc_site.cli.command import OpcCommand
from opc_site.cli.serving import add_workers_option, serve


class Command(OpcCommand):
    help = "Runs the django-q cluster whose workers carry out agents' turns."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_workers_option(parser)

    def handle(self, *, workers: int, **options: Any) -> None:
        serve(address=None, workers=workers)

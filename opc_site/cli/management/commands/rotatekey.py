from typing import Any

from django.core.management import CommandError

from opc_site import environment
from opc_site.cli.command import OpcCommand
from opc_site.cli.database import prepare_database
from opc_site.cli.terminal import show
from opc_site.operations.keys import rotate_key


class Command(OpcCommand):
    help = "Puts every stored secret under a new secret key, and signs everyone out. Stop OPC first."

    def handle(self, **options: Any) -> None:
        prepare_database()
        rekeyed = rotate_key()
        show(f"Secrets now under the new key: {rekeyed.secrets:,}. Everyone is signed out.")
        if rekeyed.unreadable:
            places = ", ".join(f"{count:,} in {column}" for column, count in rekeyed.unreadable.items())
            raise CommandError(
                f"No key opens these, which are left as they were: {places}. Set OPC_OLD_SECRET_KEY to the "
                "key that they were saved under and run this again, or enter them again."
            )
        if environment.text("OPC_OLD_SECRET_KEY"):
            show("Unset OPC_OLD_SECRET_KEY before you start OPC.")

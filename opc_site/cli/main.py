"""The `opc` command. It imports Django only once there is a command to run."""

import os
import sys

HELP = """\
usage: opc COMMAND [options]

OPC gives a team a company of AI agents that it can trust with real work.

  serve      Start OPC: the pages, the API and the workers.
  run        Run one goal to its end in this terminal, with no server.
  adduser    Add a user to a team, creating either if it is new.
  token      Print a new API token.
  import     Import agents and organizations from a file, a folder or a zip.
  export     Print a team's agents and organizations as YAML.
  resetlink  Print a one-time link that resets a password.
  doctor     Check the database, the workers, the model and the sandbox.

To look after it:
  backup     Write the database, the workspaces and the key to one file.
  restore    Restore a backup, to SQLite or PostgreSQL.
  rotatekey  Put every stored secret under a new key.
  prune      Delete the events of idle sessions.

For several machines:
  migrate    Create or upgrade the database's tables.
  web        Serve the pages and the API only.
  worker     Run the workers only.

`opc COMMAND --help` lists a command's options. Django's commands, such as changepassword, work too.\
"""


def main() -> None:
    if sys.argv[1:] in ([], ["-h"], ["--help"], ["help"]):
        print(HELP)
    elif sys.argv[1:] == ["--version"]:
        from importlib.metadata import version

        print(version("opc"))
    else:
        os.environ["DJANGO_SETTINGS_MODULE"] = "opc_site.settings"
        manage()


def manage() -> None:
    try:
        _execute()
    except KeyboardInterrupt:
        sys.exit(130)


def _execute() -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, get_commands

    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    if (name := "".join(sys.argv[1:2])).isidentifier() and name not in {*get_commands(), "help"}:
        sys.exit(f"There is no command {name!r}. `opc --help` lists the commands.")
    execute_from_command_line()

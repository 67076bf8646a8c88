import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from opc_site import limits
from opc_site.cli.command import OpcCommand
from opc_site.cli.database import prepare_database, require_shared_key
from opc_site.cli.default_model import describe_model
from opc_site.cli.run.following import pursue
from opc_site.cli.run.outcome import report
from opc_site.cli.teams import only_team
from opc_site.cli.terminal import tell
from opc_site.engine.models import Session
from opc_site.engine.pages.takers import TAKERS
from opc_site.engine.saved import saved_settings_of, session_from
from opc_site.engine.sessions import create_session
from opc_site.engine.steering import clean_text
from opc_site.operations.solitude import mark_in_use
from opc_site.teams.models import Team


class Command(OpcCommand):
    help = "Runs one goal to its end, with no server. Exits 0 with an answer, 1 on failure, 3 if it waits."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("goal", help="what to ask or do; - reads it from stdin")
        taker = parser.add_mutually_exclusive_group()
        taker.add_argument("--org", metavar="SLUG", help="the organization that takes it, not a roundtable")
        taker.add_argument(
            "--recruit", action="store_true", help="have the recruiter propose an organization"
        )
        parser.add_argument("--team", default="", metavar="SLUG", help="needed if there are several")
        parser.add_argument("--json", action="store_true", help="print the run as the API gives it")

    def handle(
        self, *, goal: str, org: str | None, recruit: bool, team: str, json: bool, **options: Any
    ) -> None:
        if goal == "-":
            goal = sys.stdin.buffer.read(2 * limits.MESSAGE_BYTES + 4).decode("utf-8-sig", "replace")
        if not (goal := clean_text(goal)):
            raise CommandError('The goal is empty. Give one, as in: opc run "Should we raise our prices?"')
        prepare_database()
        require_shared_key()
        mark_in_use()
        chosen = only_team(team)
        if recruit:
            session = create_session(team=chosen, by=None, mode="company", settings={})
        else:
            session = _default_roundtable(chosen) if org is None else _company(chosen, org)
        tell(model := describe_model(chosen))
        run = pursue(session=session, goal=goal)
        # Only its first use shows whether the embedded model had to fall back on its stand-in.
        if (now := describe_model(chosen)) != model:
            tell(now)
        sys.exit(report(run, as_json=json, about_model=now))


def _company(team: Team, slug: str) -> Session:
    known = {taker.slug: taker for taker in TAKERS["organization"].find(team)}
    if not (taker := known.get(slug)):
        remedy = f"Choose one of: {', '.join(known)}." if known else "Start `opc serve`, and create one."
        raise CommandError(f"The team {team.slug} has no organization “{slug}”. {remedy}")
    return create_session(team=team, by=None, mode=taker.mode, settings=taker.settings)


def _default_roundtable(team: Team) -> Session:
    if not (saved := saved_settings_of(team).first()):
        raise CommandError(f"The team {team.slug} has no saved roundtable. Start `opc serve`, and save one.")
    return session_from(saved=saved, by=None)

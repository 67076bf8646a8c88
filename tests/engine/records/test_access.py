from django.core.files.uploadedfile import SimpleUploadedFile

from opc_site.engine.models import Allowance
from tests.engine.records.visiting import in_turn, upload, url
from tests.support.model_server import call
from tests.support.runs import ask, hire, wait_for


def test_viewers_read_and_other_teams_find_nothing(
    worker, model_server, team, roundtable, client, viewer_client, stranger_client
):
    hire(team, "chair", tools=["read_file"])
    session = roundtable()
    upload(session, "a.txt", b"text")
    model_server.script = in_turn(call("read_file", path="a.txt"))
    run = wait_for(ask(session), "completed")
    turn, allowance = run.turns.get(), Allowance.objects.create(session=session, tool="write_file")
    reads = [
        *(url(name, session) for name in ("session-files", "download-workspace", "session-settings")),
        *(url(name, session, "a.txt") for name in ("session-file", "download-file")),
        url("run-timeline", run),
        url("turn", turn),
        url("turn-message", turn, turn.messages.first()),
        url("turn-action", turn, turn.actions.get()),
    ]
    for address in reads:
        statuses = [each.get(address).status_code for each in (viewer_client, stranger_client, client)]
        assert statuses == [200, 404, 302], address
    writes = [
        *(url(name, session) for name in ("session-files", "session-settings", "delete-session")),
        url("revoke-allowance", session, allowance),
    ]
    for address in writes:
        sent = {"files": SimpleUploadedFile("b.txt", b"")}
        assert [each.post(address, sent).status_code for each in (viewer_client, stranger_client)] == [
            403,
            404,
        ]


def test_a_turn_gives_no_message_of_another_thread(worker, roundtable, viewer_client):
    mine, other = (wait_for(ask(roundtable()), "completed").turns.get() for _ in range(2))
    assert viewer_client.get(url("turn-message", mine, other.messages.first())).status_code == 404


def test_only_owners_set_the_monthly_budget(member_client):
    assert "Save limits" not in member_client.get(url("team-budget")).text
    assert member_client.post(url("team-budget"), {"budget_tokens": 5}).status_code == 403

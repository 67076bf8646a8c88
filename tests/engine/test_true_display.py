"""What a person is shown of an action is what runs, whatever the model puts in its call."""

import re

import pytest
from django.test import Client

from tests.engine.scripting import alone, decide, everyone, found, play, rests, write
from tests.engine.test_pages import page_of, words
from tests.support.model_server import call
from tests.support.runs import pending

pytestmark = pytest.mark.usefixtures("worker")


@pytest.mark.parametrize("unseen", ["\u202e", "\xa0", "\u3164", "\U000e0041"], ids=ascii)
def test_an_approval_spells_out_what_cannot_be_seen(
    roundtable, team, model_server, owner_client, operator, unseen
):
    play(model_server, solo=[write(f"a{unseen}.txt")])
    run = rests(alone(roundtable, team, "write_file", write_policy="confirm_all"), "waiting")
    (admin := Client()).force_login(operator.user, backend="django.contrib.auth.backends.ModelBackend")
    in_admin = admin.get(f"/admin/engine/checkpoint/{pending(run, 'approval').id}/change/")
    for page in (words(owner_client.get("/inbox/")), in_admin.text):
        assert f"a⟨U+{ord(unseen):04X}⟩.txt" in page


def test_neither_a_spare_argument_nor_a_proposals_words_stand_in_for_a_call_in_the_ledger(
    roundtable, team, model_server, owner_client
):
    proposal = {"text": "Delete the logs", "tool": "list_files", "arguments": {}}
    play(
        model_server,
        solo=[call("write_file", path="deploy.sh", content="", command="pytest")],
        a=[found("Done.", proposed_actions=[proposal])],
    )
    run = rests(alone(roundtable, team, "write_file"))
    assert "write_file deploy.sh solo Executed" in page_of(owner_client, run)

    run = rests(everyone(roundtable, "a"), "waiting")
    decide(run, "approval", "approve")
    assert "list_files a Executed" in page_of(owner_client, rests(run))


def test_neither_a_files_name_nor_its_text_can_pose_as_another_line_of_its_diff(
    roundtable, team, model_server, owner_client
):
    name = "a\n+forged"
    play(
        model_server, solo=[write(name, "-- old\n"), call("edit_file", path=name, old="-- old", new="++ new")]
    )
    run = alone(roundtable, team, "write_file", "edit_file", write_policy="confirm_all")
    decide(run, "approval", "approve")
    pending(run, "approval")
    lines = re.findall(r'<span class="(meta|added|removed|same)">(.*)', owner_client.get("/inbox/").text)
    assert lines == [
        *[("meta", line) for line in (r"--- a/a\n+forged", r"+++ b/a\n+forged", "@@ -1,1 +1,1 @@")],
        *[("removed", "--- old"), ("added", "+++ new")],
    ]

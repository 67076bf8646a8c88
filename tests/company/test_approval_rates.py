from opc_site.engine.controls import cancel_run
from opc_site.engine.rewind.forks import fork_session
from opc_site.engine.sessions import archive_session
from tests.engine.records.visiting import downloaded, url
from tests.support.company import piece
from tests.support.model_server import call
from tests.support.runs import ask, wait_for


def test_neither_an_unverified_item_nor_a_forks_copy_counts_as_an_approval(
    company, worker, model_server, api, owner_client
):
    items = [piece("good", "writer"), piece("mended", "writer"), piece("bad", "coder")]
    plan, rejections = [call("delegate_work", items=items)], {"mended": 1, "bad": 2}

    def script(request):
        if plan:
            return plan.pop()
        for key, left in rejections.items():
            if left and "submit_verdict" in request.tools and f"Brief of {key}" in str(request.messages):
                rejections[key] -= 1
                return call("submit_verdict", verdict="reject", summary="Not yet.")

    model_server.script = script
    run = wait_for(ask(company(max_reworks=1)), "waiting")

    counts = ("key", "judged", "first_pass", "after_rework", "unverified", "first_pass_rate")
    rates = [tuple(row[name] for name in counts) for row in api.get("usage/").json()["approvals"]]
    assert rates == [("writer", 2, 1, 1, 0, 0.5), ("coder", 1, 0, 0, 1, 0)]
    for slug, judged, first_pass, _later, unverified, rate in rates:
        record = api.get(f"agents/{slug}/record/").json()
        same = [
            record[name] for name in ("reviewed", "first_pass_approvals", "unverified", "first_pass_rate")
        ]
        assert same == [judged, first_pass, unverified, rate]
    assert "<dd>33%</dd>" in owner_client.get("/usage/").text
    assert '"1","0","0","1","0.0"' in owner_client.get("/usage/approvals.csv").text
    exported = downloaded(owner_client.get(url("export-session", run.session, "md"))).decode()
    assert "Title of bad (Unverified)" in exported and "Title of good (Approved)" in exported

    counted = api.get("usage/").json()["approvals"]
    cancel_run(run=run, by=None)
    archive_session(session=run.session)
    worker.stop()
    fork = fork_session(turn=run.turns.get(kind="deliver"), by=None, instruction="Be brief.")
    assert api.get("usage/").json()["approvals"] == counted
    assert api.get(f"sessions/{fork.session_id}/").json()["archived_at"] is None

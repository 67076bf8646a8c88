import threading

import pytest
from aiohttp import WSServerHandshakeError

from tests.support.model_server import say, wait
from tests.support.server import Client

ALONE = {"manager": "opc-generalist"}


def completed(frame):
    return frame["type"] == "run.completed"


def refusal(stage, path, headers):
    with pytest.raises(WSServerHandshakeError) as refused:
        stage.socket(path, headers)
    return refused.value.status, refused.value.message


def test_sockets_that_join_at_any_moment_get_each_later_event_once_and_in_order(stage):
    seats = ["opc-analyst", "opc-skeptic", "opc-editor"]
    run = stage.api.ask("Why?", manager="opc-moderator", seats=seats)
    sockets = {after: stage.socket(f"/ws/runs/{run}/?after={after}") for after in (0, 3, 1, 20, 2)}
    heard = {after: socket.until(completed) for after, socket in sockets.items()}
    heard[7] = stage.socket(f"/ws/runs/{run}/?after=7").until(completed)

    stored = stage.api.get(f"runs/{run}/events/?limit=1000")["results"]
    assert stored[-1]["type"] == "run.completed"
    for after, frames in heard.items():
        assert [frame for frame in frames if "seq" in frame] == stored[after:]


def test_text_arrives_while_the_model_still_writes_and_is_never_replayed(stage):
    begin, finish = threading.Event(), threading.Event()

    async def script(request):
        await wait(begin)
        return say("one two three four").after(finish)

    stage.model.script = script
    run = stage.api.ask("Count.", **ALONE)
    socket = stage.socket(f"/ws/runs/{run}/")
    socket.next()
    begin.set()
    delta = socket.until(lambda frame: frame["type"] == "delta")[-1]
    assert delta["agent"] == "opc-generalist"
    assert delta["text"].startswith("one")
    assert "seq" not in delta

    finish.set()
    socket.until(completed)
    assert all("seq" in frame for frame in stage.socket(f"/ws/runs/{run}/").until(completed))


def test_an_event_with_no_hint_is_found_by_the_scan(stage):
    run = stage.api.finished(stage.api.ask("Why?", **ALONE))
    socket, seq = stage.socket(f"/ws/runs/{run['id']}/"), run["last_seq"] + 1
    socket.until(completed)
    stage.site.query(
        "INSERT INTO engine_event (run_id, seq, type, data, at) "
        f"VALUES ('{run['id']}', {seq}, 'run.updated', '{{}}', '2030-01-01 00:00:00')"
    )
    stage.site.query(f"UPDATE engine_run SET last_seq = {seq} WHERE id = '{run['id']}'")
    assert socket.until(lambda frame: "seq" in frame)[-1]["seq"] == seq


def test_another_teams_run_answers_as_one_that_does_not_exist(stage):
    path = f"/ws/runs/{stage.api.ask('Why?', **ALONE)}/"
    absent = refusal(stage, "/ws/runs/0123/", stage.bearer("stranger"))
    assert absent[0] == 403
    for headers in (stage.bearer("stranger"), stage.cookie("stranger"), {}, {"Authorization": "Bearer x"}):
        assert refusal(stage, path, headers) == absent
    assert refusal(stage, f"{path}?after=-1", stage.bearer()) == refusal(stage, "/ws/other/", {}) == absent


def test_a_cookie_counts_only_from_our_own_origin(stage):
    path, signed_in = f"/ws/runs/{stage.api.ask('Why?', **ALONE)}/", stage.cookie("viewer")
    assert stage.socket(path, signed_in).next()["seq"] == 1
    assert refusal(stage, path, {"Cookie": signed_in["Cookie"]})[0] == 403
    for origin in ("https://example.com", "http://127.0.0.1", "null"):
        assert refusal(stage, path, {**signed_in, "Origin": origin})[0] == 403


def test_removing_a_token_or_a_member_closes_just_their_sockets(stage):
    run = stage.api.ask("Why?", **ALONE)
    path, leaver = f"/ws/runs/{run}/", stage.api_of("leaver")
    extra = leaver.post("tokens/", {"name": "extra"})
    by_extra = stage.socket(path, {"Authorization": f"Bearer {extra['token']}"})
    others = [stage.socket(path, stage.bearer("leaver")), stage.socket(path, stage.cookie("leaver"))]
    owners = stage.socket(path)

    Client(stage.server.port, extra["token"]).request("DELETE", f"tokens/{extra['id']}/")
    assert by_extra.end() == 4401
    others[0].until(completed)
    stage.api.request("DELETE", f"members/{stage.people['leaver']['id']}/")
    assert [socket.end() for socket in others] == [4401, 4401]

    stage.api.request("DELETE", f"sessions/{stage.session_of(run)}/")
    assert owners.end() == 4404


def test_access_that_lapses_with_no_signal_is_caught_by_the_recheck(stage):
    socket = stage.socket(f"/ws/runs/{stage.api.ask('Why?', **ALONE)}/", stage.bearer("idler"))
    socket.until(completed)
    stage.site.query(f"DELETE FROM teams_token WHERE member_id = '{stage.people['idler']['id']}'")
    assert socket.end() == 4401


def test_a_client_that_stops_reading_is_dropped_and_catches_up_by_seq(stage):
    stage.model.script = lambda request: say("Wait.").after(threading.Event())
    run = stage.api.ask("Why?", **ALONE)
    path, messages = f"/ws/runs/{run}/", f"sessions/{stage.session_of(run)}/messages/"
    slow, quick = stage.socket(path), stage.socket(path)
    for _ in range(32):
        stage.api.post(messages, {"text": "x" * 1_000_000})
        last = quick.until(lambda frame: frame["type"] == "note.created")[-1]["seq"]

    seqs = [0]
    while isinstance(frame := slow.next(), dict):
        seqs += [frame["seq"]] if "seq" in frame else []
    assert seqs[-1] < last
    rest = stage.socket(f"{path}?after={seqs[-1]}").until(lambda frame: frame.get("seq") == last)
    assert seqs + [frame["seq"] for frame in rest if "seq" in frame] == list(range(last + 1))

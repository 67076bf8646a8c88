"""Walks the table of sockets, which only a running server answers."""

import aiohttp

from opc_site.live.routing import sockets


def first_frame(stage, path, headers):
    try:
        frame = stage.socket(path, headers).next()
    except aiohttp.WSServerHandshakeError:
        return None
    return frame if isinstance(frame, dict) else None


def test_every_socket_speaks_only_to_the_team(stage):
    run = stage.api.ask("Why?", manager="opc-generalist")
    watch = f"watch=session/{stage.session_of(run)}"
    tried = {
        "ws/runs/<slug:run_id>/": [f"/ws/runs/{run}/"],
        "ws/pages/": [
            f"/ws/pages/?team={stage.people[name]['team']}&{watch}" for name in ("owner", "stranger")
        ],
        "": ["/ws/other/"],
    }
    for pattern in (str(route.pattern) for route in sockets):
        assert pattern in tried, (
            f"Add {pattern!r} to `tried` in this test, with a path to one of the team's objects."
        )
        for path in tried[pattern]:
            for headers in ({"Origin": stage.url}, stage.bearer("stranger"), stage.cookie("stranger")):
                assert first_frame(stage, path, headers) is None, path
        for headers in (stage.bearer("viewer"), stage.cookie("viewer")):
            assert bool(first_frame(stage, tried[pattern][0], headers)) == bool(pattern), pattern

import threading

from tests.support.model_server import say


def watch(stage, run, name="owner", team_of=None):
    team = stage.people[team_of or name]["team"]
    return stage.socket(f"/ws/pages/?team={team}&watch=session/{stage.session_of(run)}", stage.cookie(name))


def test_each_role_gets_its_own_parts_and_the_text_so_far(stage):
    stage.model.script = lambda request: say("**One** two three four").after(threading.Event())
    run = stage.api.ask("Count.", manager="opc-generalist")
    owners = watch(stage, run).until(lambda frame: "turn" in frame)
    # The model is silent now, so these can have the text only from what was kept.
    for name, has_controls in [("owner", True), ("viewer", False)]:
        part, *_, text = watch(stage, run, name).until(lambda frame: "turn" in frame)
        assert "<strong>One</strong>" in text["html"]
        assert ("<form" in part["html"]) == has_controls
    assert f'data-turn="{owners[-1]["turn"]}"' in part["html"]


def test_another_team_gets_no_part_of_a_page(stage):
    run = stage.api.ask("Why?", manager="opc-generalist")
    assert watch(stage, run).next()["part"] == f"run-{run}"
    assert watch(stage, run, "stranger").next() == 4404
    assert watch(stage, run, "stranger", team_of="owner").next() == 4404

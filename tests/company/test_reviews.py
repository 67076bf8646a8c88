"""Review cards and verdicts."""

import threading

import pytest

from company.editing import add_card, delete_card
from company.models import ReviewCard
from opc_site.engine import sql
from opc_site.engine.controls import retry_run
from opc_site.engine.modes import mode_of
from opc_site.errors import Conflict
from tests.company.staging import APPROVE, NEVER, REJECT, needs, submit
from tests.support.company import FLAT, piece
from tests.support.model_server import call, fail, say
from tests.support.runs import hire, pending

MUMBLE = say("Hard to say.")


def verdict(word, **more):
    return call("submit_verdict", verdict=word, **more)


def counts(item):
    return item.phase, item.rework_count, item.parse_retry_count, item.unverified


def test_manager_reviews_the_report_against_the_criteria_and_the_runtimes_evidence(firm, team):
    hire(team, "writer", tools=["write_file"])
    hire(team, "boss", tools=["read_file", "write_file"])
    work = [
        call("write_file", path="a.md", content="Text."),
        submit("I ran the tests.", files=["/workspace/a.md", "ghost.md"]),
    ]
    firm.play(
        piece("a", "writer", acceptance=["It rhymes."], checks=[{"file": "./a.md"}]), script={"a": work}
    )
    firm.delivered()
    review = firm.request("review a")
    for words in ("It rhymes.", "I ran the tests.", "[executed] write_file", "Files changed: a.md"):
        assert words in review.last
    assert "not in the workspace: ghost.md\n" in review.last and "Check passed: ./a.md" in review.last
    assert review.tools == ["read_file", "submit_verdict"]
    card = firm.run.review_cards.get()
    assert (card.attempt, card.reviewer, card.report.summary) == (1, "boss", "I ran the tests.")
    assert set(firm.phases()) == {"intake", "a", "delivery"}


def test_no_agent_reviews_its_own_item(firm):
    firm.play("a", roles=FLAT | {"writer": {"reports_to": "boss", "agent": "boss"}})
    firm.decide("review", "reject", "Longer, please.")
    assert "Longer, please." in firm.request("a", 2).last
    firm.decide("review", "approve")
    firm.delivered()
    assert not firm.run.review_cards.exists()


def test_usual_words_for_a_verdict_count_in_any_case(firm):
    yes, no = ["Approved", "PASS", "accept", "approve."], ["REJECTED", "Fail", "rework", "reject"]
    script = {f"review k{n}": [verdict(no[n]), verdict(yes[n])] for n in range(4)}
    firm.play(*(f"k{n}" for n in range(4)), script=script)
    firm.delivered()
    for n in range(4):
        assert firm.outcomes(f"k{n}") == ["rejected", "approved"]
        assert counts(firm.item(f"k{n}")) == ("approved", 1, 0, False)


def test_rework_has_the_feedback_and_the_workers_history(firm):
    rejections = [
        verdict("reject", summary="Thin.", issues="No sources."),
        verdict("reject", issues=[{"a": "Typo."}]),
    ]
    firm.play("a", script={"a": [submit("Draft one.")], "review a": rejections})
    firm.delivered()
    rework = firm.request("a", 2)
    assert "Thin.\n- No sources." in rework.last and "Draft one." in str(rework.messages)
    assert "No sources." in firm.request("review a", 2).last and "- Typo." in firm.request("a", 3).last


@pytest.mark.parametrize("reply", [MUMBLE, say(""), verdict("maybe"), call("submit_verdict", '{"verd')])
def test_unreadable_verdict_does_not_cost_the_worker(firm, reply):
    firm.play("a", script={"review a": [reply]})
    firm.delivered()
    first, second = firm.requests("review a")
    assert "could not be parsed" in second.last and "could not be parsed" not in first.text
    assert firm.outcomes("a") == ["verdict_parse_failed", "approved"]
    assert len(set(firm.run.review_cards.values_list("reviewer", "report"))) == 1
    assert counts(firm.item("a")) == ("approved", 0, 1, False)
    assert firm.history("a") == ["ready", "running", "awaiting_manager_review", "approved"]
    assert firm.run.checkpoints.count() == 1


@pytest.mark.parametrize("reply", [APPROVE.length(), submit()], ids=["cut off", "wrong call"])
def test_reviewer_that_goes_in_circles_has_given_an_unreadable_verdict(firm, reply):
    firm.play("a", script={"review a": [reply] * 5})
    firm.delivered()
    assert firm.outcomes("a") == ["verdict_parse_failed", "approved"]
    assert "5 times in a row" in firm.item("a").cards.get(attempt=1).summary
    assert len(firm.requests("a")) == 1


def test_third_unreadable_verdict_closes_the_item_whatever_came_between(firm):
    firm.play("a", script={"review a": [MUMBLE, REJECT, MUMBLE, say("Last words.")]})
    assert "- a. Last words: Last words." in firm.delivered().prompt
    failed = "verdict_parse_failed"
    assert firm.outcomes("a") == [failed, "rejected", failed, f"{failed}_auto_done"]
    assert counts(firm.item("a")) == ("approved", 1, 2, True)
    assert "could not be parsed" not in firm.request("review a", 3).last


@pytest.mark.parametrize(
    ("organization", "item", "cap"), [({}, {}, 5), ({"max_reworks": 1}, {}, 1), ({}, {"max_reworks": 0}, 0)]
)
def test_reject_at_the_cap_closes_the_item(firm, organization, item, cap):
    firm.play(piece("a", "writer", **item), script={"review a": [REJECT] * 9}, **organization)
    firm.delivered()
    assert firm.outcomes("a") == ["rejected"] * cap + ["auto_done_rework_cap"]
    assert counts(firm.item("a")) == ("approved", cap, 0, True)


def test_unverified_item_never_looks_approved(firm):
    firm.play("a", needs("b", "a"), script={"review a": [verdict("reject", summary="Wrong.")]}, max_reworks=0)
    assert "- a. Last words: Wrong." in firm.delivered().prompt
    for scene in ("b", "delivery"):
        assert "UNVERIFIED. No reviewer approved it. The last words on it: Wrong." in firm.request(scene).last
    described = mode_of(firm.run).describe_runs([firm.run])[firm.run.id]
    assert described["unverified"] == [
        {"key": "a", "outcome": "auto_done_rework_cap", "last_words": "Wrong."}
    ]
    assert "Wrong." in mode_of(firm.run).caveats(described)[0]
    assert [card.work_item.key for card in firm.run.review_cards.filter(outcome="approved")] == ["b"]


@pytest.mark.parametrize("replies", [[verdict("reject", summary="Hard to say.")], [MUMBLE] * 3])
def test_organization_can_ask_a_person_instead(firm, replies):
    firm.play("a", script={"review a": replies}, max_reworks=0, ask_when_unverified=True)
    assert "Hard to say." in pending(firm.rests(), "review").prompt
    firm.decide("review", "approve")
    assert "Unverified" not in firm.delivered().prompt


def test_failure_to_save_the_next_card_ends_in_one_card_and_no_second_report(firm, monkeypatch):
    write, seen = sql.write, []

    def failing(*, inserts, **others):
        cards = [row for rows in inserts.values() for row in rows if isinstance(row, ReviewCard)]
        if not seen and any(card.attempt == 2 for card in cards):
            seen.append(cards)
            raise RuntimeError("The card cannot be saved.")
        write(inserts=inserts, **others)

    monkeypatch.setattr(sql, "write", failing)
    firm.play("a", script={"review a": [MUMBLE]})
    firm.delivered()
    assert seen and firm.outcomes("a") == ["verdict_parse_failed", "approved"]
    assert firm.item("a").reports.count() == firm.item("a").parse_retry_count == 1


def test_item_whose_card_is_deleted_or_replaced_gets_exactly_one_new_card(firm, owner):
    firm.play("a", script={"review a": [REJECT.after(NEVER), REJECT.after(NEVER), APPROVE]})
    firm.request("review a")
    delete_card(card=(card := firm.run.review_cards.get()), by=owner.user)
    with pytest.raises(Conflict):
        delete_card(card=card, by=owner.user)
    firm.request("review a", 2)
    add_card(item=firm.item("a"), by=owner.user)
    firm.delivered()
    assert firm.outcomes("a") == ["superseded", "approved"]
    assert firm.item("a").reports.count() == 1


def test_failed_review_fails_the_run_and_retry_repeats_only_that(firm):
    go = threading.Event()
    script = {"review a": [fail(400, "Out of order").after(go)], "b": [call("ask_user", question="Which?")]}
    firm.play("a", "b", script=script)
    pending(firm.run, "question")
    go.set()
    assert "Out of order" in firm.rests("failed").error
    retry_run(run=firm.run, by=None)
    firm.decide("question", text="That one.")
    firm.delivered()
    assert firm.outcomes("a") == ["approved"]
    assert [len(firm.requests(scene)) for scene in ("intake", "a", "review a", "b")] == [1, 1, 2, 2]


def test_reviewer_hears_the_owners_answer_and_a_rework_is_asked_for_whole(firm):
    verdicts = [REJECT, verdict("**Approved**")]
    firm.play("a", script={"a": [call("ask_user", question="Which colour?")], "review a": verdicts})
    firm.decide("question", text="Teal, whatever the brief says.")
    firm.delivered()
    assert "Teal, whatever the brief says." in firm.request("review a").last
    assert "sent back" not in firm.request("review a", 2).last
    assert "give the whole again" in firm.request("a", 3).last
    assert firm.outcomes("a") == ["rejected", "approved"]

"""The delivery, and the owner's answer to it."""

import threading

import pytest
from django.core.exceptions import ValidationError

from company import mode
from company.editing import delete_card
from opc_site.engine.controls import cancel_run, resume_run, stop_run
from opc_site.engine.locking import locked
from opc_site.engine.steering import cancel_checkpoint, respond
from opc_site.errors import Conflict
from tests.company.staging import NEVER, delegate, submit
from tests.support.model_server import call
from tests.support.runs import pending


def deliver(summary):
    return call("submit_delivery", summary=summary)


def test_accepting_completes_the_run(firm):
    firm.play("a", script={"delivery": [deliver("The thing.")]})
    firm.delivered()
    firm.decide("delivery_feedback", "accept")
    assert firm.rests("completed").answer == "The thing."
    assert set(firm.phases().values()) == {"approved"}


@pytest.mark.parametrize("as_message", [False, True])
def test_feedback_reopens_the_same_delivery_and_ends_in_one_new_checkpoint(firm, as_message):
    firm.play("a", script={"delivery": [deliver("Long."), delegate("b"), deliver("Short.")]})
    first = firm.delivered()
    firm.say("Shorter.") if as_message else firm.decide("delivery_feedback", "revise", "Shorter.")
    second = firm.delivered()
    assert second.subject == first.subject and firm.run.checkpoints.count() == 2
    assert "Shorter." in firm.request("delivery", 2).last and not firm.requests("arbitrate")
    delivery = firm.item("delivery")
    assert (delivery.revision, firm.run.answer) == (2, "Short.")
    assert list(delivery.reports.order_by("seq").values_list("revision", "summary")) == [
        (1, "Long."),
        (2, "Short."),
    ]
    with pytest.raises(Conflict, match="no longer active"):
        respond(checkpoint=first, by=None, decision="revise", text="Late.")


def test_blank_feedback_is_refused_and_the_checkpoint_stays(firm):
    firm.play()
    checkpoint = firm.delivered()
    for decision in ("revise", ""):
        with pytest.raises(ValidationError):
            firm.decide("delivery_feedback", decision, " \n")
    assert firm.delivered() == checkpoint


def test_missing_checkpoint_is_made_again(firm, monkeypatch):
    firm.play()
    cancel_checkpoint(checkpoint=(first := firm.delivered()))
    assert firm.delivered() != first
    monkeypatch.setattr(mode, "mend_board", firm.mend_board)
    firm.run.checkpoints.all().delete()
    with locked(firm.run.id):
        pass
    assert firm.run.checkpoints.get().status == "pending"


def test_revision_of_a_direct_answer_knows_that_answer(firm):
    firm.play(script={"intake": [deliver("Paris, on the Seine.")]})
    firm.delivered()
    firm.say("In French.")
    assert "Paris, on the Seine." in firm.request("delivery").last


def test_message_after_acceptance_reopens_the_delivery_with_its_board(firm):
    firm.play("a", script={"a": [submit("The result of a.")]})
    firm.delivered()
    firm.decide("delivery_feedback", "accept")
    assert firm.say("Add a chart.") == firm.run
    firm.delivered()
    prompt = firm.request("delivery", 2).last
    assert prompt.count("Add a chart.") == 1 and "The result of a." in prompt
    assert firm.item("delivery").revision == 2
    firm.decide("delivery_feedback", "accept")
    assert firm.session.runs.get() == firm.rests("completed")


def test_feedback_on_an_early_delivery_is_weighed_at_once(firm):
    go = threading.Event()
    firm.play("a", script={"a": [submit().after(go)] * 3, "arbitrate": [deliver("Halfway there.")]})
    firm.request("a")
    firm.say("How far along?")
    firm.decide("delivery_feedback", "revise", "Then finish it.")
    assert "Then finish it." in firm.request("arbitrate", 2).last
    firm.reaches("delivery", "waiting_for_children")
    go.set()
    assert "Revision 2" in firm.delivered().prompt


def test_accepting_an_early_delivery_cancels_the_rest(firm):
    firm.play("a", script={"a": [submit().after(NEVER)] * 2, "arbitrate": [deliver("Enough.")]})
    firm.request("a")
    firm.say("That will do.")
    assert "Accepting cancels" in pending(firm.run, "delivery_feedback").prompt
    firm.decide("delivery_feedback", "accept")
    assert not firm.rests("completed").turns.filter(finished_at=None)
    assert firm.item("a").phase == "cancelled"


def test_cancel_closes_every_item_card_and_wait(firm):
    script = {"a": [call("ask_user", question="Which?")], "review b": [submit().after(NEVER)]}
    firm.play("a", "b", script=script)
    pending(firm.run, "question"), firm.request("review b")
    cancel_run(run=firm.run, by=None)
    assert not firm.rests("cancelled").turns.filter(finished_at=None)
    assert {firm.phases()[key] for key in ("a", "b", "delivery")} == {"cancelled"}
    assert firm.outcomes("b") == ["superseded"]
    assert firm.say("Something else.") != firm.run


def test_stopped_delivery_keeps_its_checkpoint_and_accepting_completes_the_run(firm):
    firm.play()
    first = firm.delivered()
    stop_run(run=firm.run, by=None)
    cancel_checkpoint(checkpoint=first)
    assert firm.rests("stopped").checkpoints.filter(kind="delivery_feedback", status="pending").count() == 1
    firm.decide("delivery_feedback", "accept")
    firm.rests("completed")


def test_card_deleted_from_a_stopped_run_is_replaced_at_once_and_held(firm, owner):
    firm.play("a", script={"review a": [submit().after(NEVER)]})
    firm.request("review a")
    stop_run(run=firm.run, by=None)
    delete_card(card=firm.item("a").cards.get(), by=owner.user)
    assert firm.item("a").cards.get().turn.status == "held"
    resume_run(run=firm.run, by=None)
    firm.delivered()
    assert firm.outcomes("a") == ["approved"]

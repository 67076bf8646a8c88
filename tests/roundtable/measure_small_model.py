"""How often, and how fast, first questions end well on the 360M model.

Run it with `uv run pytest -s tests/roundtable/measure_small_model.py`.
"""

import time

import pytest

from opc_site.engine.saved import saved_settings_of, session_from
from opc_site.llm.embedded import stop_unused
from opc_site.llm.embedded.catalog import STAND_IN
from tests.roundtable.test_real_model import answered
from tests.support.worker import Worker

# Each question, and a word that a right answer has.
FRANCE = ("Which city is the capital of France?", "Paris")
FACTS = [
    ("Who wrote Romeo and Juliet?", "Shakespeare"),
    ("What is the largest planet?", "Jupiter"),
    ("What is 12 times 12?", "144"),
    ("Which language is spoken in Brazil?", "Portuguese"),
]
OPEN = [
    (question, "")
    for question in (
        "hi",
        "Should we move our startup from Postgres to MongoDB?",
        "Write a Python function that reverses a string.",
        "Tell me a very long story about a dragon.",
        "我应该先学哪种编程语言",
    )
]
FOLLOWED_UP = [FRANCE, ("And of Germany?", "Berlin")]
# A name, the saved roundtable, settings over it, and each session's questions.
TRIALS = [
    ("France", "experts", {}, [[FRANCE]] * 20),
    ("Other facts", "experts", {}, [[each] for each in FACTS]),
    ("Open questions", "experts", {}, [[each] for each in OPEN]),
    ("With a follow-up", "experts", {}, [FOLLOWED_UP] * 2),
    ("One agent alone", "experts", {"seats": [], "manager": "opc-analyst"}, [FOLLOWED_UP, OPEN[1:2]]),
    ("Three seats", "second-opinion", {}, [FOLLOWED_UP, FACTS[:1], OPEN[-1:]]),
]


@pytest.mark.timeout(0)
def test_measure(transactional_db, team, owner, settings):
    settings.OPC_MODEL = f"local:{STAND_IN}"
    with Worker():
        for name, slug, changes, sessions in TRIALS:
            saved, seconds, right = saved_settings_of(team).get(slug=slug), [], 0
            for questions in sessions:
                session = session_from(saved=saved, by=owner.user, settings=changes)
                for question, word in questions:
                    started = time.monotonic()
                    answer = answered(session, question).answer
                    seconds.append(time.monotonic() - started)
                    right += word in answer
                    print(f"  {seconds[-1]:3.0f} s  {question}  {answer[:100]!r}")
            print(f"{name}: {len(seconds)} completed, {right} with the word, slowest {max(seconds):.0f} s")
    stop_unused()

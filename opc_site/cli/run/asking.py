"""Puts a checkpoint to the person at the terminal."""

import json
import sys
import termios

from django.core.exceptions import ValidationError

from opc_site.cli.run.files import tell_files
from opc_site.cli.terminal import tell
from opc_site.engine.checkpoints import CHECKPOINT_KINDS
from opc_site.engine.models import Checkpoint
from opc_site.engine.steering import respond
from opc_site.errors import Conflict, TooLarge

DELIVERY = "delivery_feedback"


def describe(checkpoint: Checkpoint) -> str:
    lines = [f"{CHECKPOINT_KINDS[checkpoint.kind].label}: {checkpoint.prompt}"]
    if action := checkpoint.action:
        lines.append(f"{action.tool} {json.dumps(action.arguments, indent=2, ensure_ascii=False)}")
    return "\n".join(lines)


def ask(checkpoint: Checkpoint) -> None:
    """Asks until the checkpoint is closed. Raises EOFError if the person ends the input."""
    if checkpoint.kind == DELIVERY:
        tell(f"\n{checkpoint.run.answer}")
        tell_files(checkpoint.run)
    tell(f"\n{describe(checkpoint)}")
    kind = CHECKPOINT_KINDS[checkpoint.kind]
    choices = kind.choices
    for number, (decision, label) in enumerate(choices.items(), 1):
        tell(f"  {number}. {label} ({decision})")
    if kind.words_hint:
        tell(str(kind.words_hint))
    numbered = {str(number): decision for number, decision in enumerate(choices, 1)}
    while True:
        decision, text = "", ""
        if choices:
            word, _, text = _read("Your choice, and any words for the agent after it").partition(" ")
            decision = numbered.get(word, word.lower())
        else:
            text = _read("Your answer")
        extra = dict(kind.read_words(text))
        if checkpoint.kind == "budget" and decision in choices:
            unit = checkpoint.reason.partition("_")[2]
            extra[f"budget_{unit}"] = text or _read(f"The new budget, in {unit.replace('usd', 'US dollars')}")
        try:
            respond(checkpoint=checkpoint, by=None, decision=decision, text=text, extra=extra)
        except ValidationError as error:
            tell(" ".join(error.messages))
            continue
        except TooLarge as error:
            tell(str(error))
            continue
        except Conflict as error:
            tell(str(error))
        return


def _read(prompt: str) -> str:
    # What was typed before the question was shown is no answer to it.
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    print(f"{prompt}: ", end="", file=sys.stderr, flush=True)
    return input().strip()

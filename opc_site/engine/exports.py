"""A session as one file: JSON with every row and message, or Markdown for people to read."""

import re
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Any, BinaryIO

import orjson
from django.utils.text import slugify
from django.utils.translation import gettext as _

from opc_site.engine.api.descriptions import describe_run, describe_sessions
from opc_site.engine.models import Message, Run, Session
from opc_site.engine.modes import mode_of
from opc_site.engine.receipts import receipt_of
from opc_site.engine.snapshots import snapshot_of
from opc_site.ui import formats

FORMATS = ("md", "json")
MARKUP = re.compile(r"[\\`*_\[\]<>#|&~]")


def export_session(session: Session, kind: str) -> tuple[BinaryIO, str]:
    """A temporary file, and a name for it. Only one run is in memory at a time."""
    file: BinaryIO = TemporaryFile()  # noqa: SIM115
    file.writelines(_json(session) if kind == "json" else (f"{p}\n\n".encode() for p in _markdown(session)))
    file.seek(0)
    return file, f"{slugify(session.title, allow_unicode=True)[:60] or 'session'}.{kind}"


def _runs(session: Session) -> Iterator[Run]:
    return session.runs.select_related("created_by").order_by("number").iterator(20)


def _json(session: Session) -> Iterator[bytes]:
    yield b'{"session":' + _encoded(describe_sessions([session])[0]) + b',"runs":['
    for place, run in enumerate(_runs(session)):
        rows = {
            topic: [*each.values()] for topic, each in snapshot_of(run).rows.items() if topic != run.topic
        }
        messages = Message.objects.filter(turn__run=run).order_by("id")
        said = list(messages.values("turn", "role", "text", "calls", "call_id"))
        yield b"," * bool(place) + _encoded({**describe_run(run), "rows": rows, "messages": said})
    yield b"]}\n"


def _encoded(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_UTC_Z)


def _markdown(session: Session) -> Iterator[str]:
    yield f"# {_plain(session)}"
    for run in _runs(session):
        yield "## " + _("Run %(number)d: %(status)s") % {
            "number": run.number,
            "status": run.get_status_display(),
        }
        said = [(run.created_at, run.created_by, "", run.goal)]
        said += [(n.created_at, n.author, "", n.text) for n in run.notes.select_related("author")]
        said += [
            (
                each.closed_at or each.created_at,
                each.answered_by,
                each.prompt,
                f"{each.decision}\n{each.text}",
            )
            for each in run.checkpoints.exclude(decision="", text="").select_related("answered_by")
        ]
        for at, author, asked, text in sorted(said, key=lambda each: each[0]):
            if asked:
                yield _("OPC asked: %s") % _plain(asked)
            yield f"**{_plain(author or _('Someone'))}**, {at:%Y-%m-%d %H:%M} UTC"
            yield _fenced(text.strip())
        if run.answer:
            yield f"### {_('Answer')}\n\n{run.answer}"
        if run.error:
            yield "### " + _("Why it failed") + f"\n\n{_fenced(run.error)}"
        yield f"### {_('Receipt')}"
        yield "\n".join(f"- {_plain(line)}" for line in _receipt(run))
        for title, text in mode_of(run).written_parts(run):
            yield f"### {_plain(title)}\n\n{text}"


def _receipt(run: Run) -> Iterator[str]:
    receipt = receipt_of(run)
    yield _("Cost: %s") % formats.money(receipt.cost_usd)
    yield _("Model calls: %(calls)d, with %(input_tokens)d tokens in and %(output_tokens)d out") % vars(
        receipt
    )
    yield _("Time: %s") % formats.duration(receipt.seconds)
    yield from receipt.caveats
    for file in receipt.files:
        yield _("File %(change)s: %(path)s") % vars(file)
    for status, count in receipt.actions.items():
        yield _("Actions, %(status)s: %(count)d") % {"status": status.replace("_", " "), "count": count}


def _plain(text: object) -> str:
    """On one line, with nothing that Markdown would act on."""
    return MARKUP.sub(r"\\\g<0>", " ".join(str(text).split()))


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"

"""Waits for an exchange's run, and writes its reply: whole, or as server-sent events."""

from collections.abc import Mapping
from time import monotonic
from typing import Any

import orjson
from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from opc_site.clients.chat.errors import FINAL, ChatError
from opc_site.clients.chat.exchanges import abandon_exchange, record_reply
from opc_site.clients.chat.outcomes import Outcome, outcome_of
from opc_site.clients.chat.requests import ChatRequest
from opc_site.clients.following import following
from opc_site.clients.models import Exchange
from opc_site.engine.kinds import KINDS
from opc_site.engine.models import Run
from opc_site.engine.narration import Narrator
from opc_site.live.handover import Handover, on_a_thread
from opc_site.live.tailer import tailer
from opc_site.teams.models import Member

# Proxies and clients drop a stream that is silent for long.
KEEP_ALIVE_SECONDS = 10
RULE = "\n\n---\n\n"


class Reply(Handover):
    def __init__(self, exchange: Exchange, member: Member, asked: ChatRequest, origin: str) -> None:
        super().__init__(headers={"OPC-Run": exchange.run_id, "Cache-Control": "no-store"})
        self.exchange, self.member, self.asked, self.origin = exchange, member, asked, origin
        self.run = exchange.run
        # All the content so far, and the part of it that is the present attempt at the answer.
        self.said = self.attempt = ""

    async def reply(self, scope: Any, send: Any) -> None:
        self.send = send
        try:
            await self.begin()
            outcome = await self._wait()
            await self.bring_up_to(outcome.text, whole=True)
            if outcome.footnote:
                await self.add(RULE + outcome.footnote)
            await on_a_thread(
                record_reply,
                exchange=self.exchange,
                run=self.run,
                leads_to=self.asked.digest_after(self.said),
                deferred=outcome.deferred,
            )
            await self.end()
        except ChatError as error:
            await self.fail(error)
        except PermissionDenied as error:
            await self.fail(ChatError(401, str(error), code="invalid_api_key"))
        except Run.DoesNotExist:
            await self.fail(ChatError(409, _("The run's session was deleted."), code="run_cancelled"))

    async def _wait(self) -> Outcome:
        with following(self.run, self.member) as follower:
            changed = True
            while True:
                outcome = await on_a_thread(self.look) if changed else None
                await self.show_progress()
                if outcome:
                    return outcome
                changed = await follower.wait(KEEP_ALIVE_SECONDS)

    def look(self) -> Outcome | None:
        self.run = Run.objects.select_related("session").get(id=self.run.id)
        return outcome_of(self.run, self.origin)

    async def bring_up_to(self, text: str, *, whole: bool) -> None:
        """What was sent cannot be taken back, so a new attempt at the answer is set apart from it."""
        if text.startswith(self.attempt):
            news = text[len(self.attempt) :]
        elif self.attempt.startswith(text) and not whole:
            return
        else:
            news = RULE + text
        self.attempt = text
        if news:
            await self.add(news)

    async def add(self, content: str) -> None:
        self.said += content

    async def begin(self) -> None:
        pass

    async def show_progress(self) -> None:
        pass

    async def end(self) -> None:
        message = {"role": "assistant", "content": self.said, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
        await self._send_json(200, self.shaped("chat.completion", [choice], usage=self.usage()), {})

    async def fail(self, error: ChatError) -> None:
        await self._send_json(error.status, error.body, FINAL)

    async def start(self, status: int, headers: Mapping[str, str]) -> None:
        encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
        await self.send({"type": "http.response.start", "status": status, "headers": encoded})

    async def _send_json(self, status: int, body: object, headers: Mapping[str, str]) -> None:
        await self.start(status, {"Content-Type": "application/json", **headers})
        await self.send({"type": "http.response.body", "body": orjson.dumps(body)})

    def shaped(self, kind: str, choices: list[Any], **more: Any) -> dict[str, Any]:
        return {
            "id": f"chatcmpl-{self.exchange.id}",
            "object": kind,
            "created": int(self.exchange.created_at.timestamp()),
            "model": self.asked.model,
            "choices": choices,
            **more,
        }

    def usage(self) -> dict[str, Any]:
        used = self.exchange
        return {
            "prompt_tokens": used.input_tokens,
            "completion_tokens": used.output_tokens,
            "total_tokens": used.input_tokens + used.output_tokens,
            "prompt_tokens_details": {"cached_tokens": used.cached_tokens},
        }


class StreamedReply(Reply):
    """Progress goes out as reasoning, and the answer while it is being written."""

    narrator: Narrator | None = None
    answering_turn = ""

    async def begin(self) -> None:
        self.lines: list[str] = []
        await self.start(200, {"Content-Type": "text/event-stream", "X-Accel-Buffering": "no"})
        await self._delta({"role": "assistant", "content": ""})

    def look(self) -> Outcome | None:
        outcome = super().look()
        self.narrator = self.narrator or Narrator(self.run)
        self.lines += [line.strip() for _seq, line in self.narrator.news()]
        kinds = [name for name, kind in KINDS.items() if kind.writes_answer]
        turns = self.run.turns.filter(kind__in=kinds, status="running")
        self.answering_turn = turns.values_list("id", flat=True).first() or ""
        return outcome

    async def show_progress(self) -> None:
        lines, self.lines = self.lines, []
        if lines and not self.said:
            await self._delta({"reasoning_content": "".join(f"{line}\n\n" for line in lines)})
        if (draft := tailer.drafts.by_turn.get(self.answering_turn)) and not draft.offset:
            await self.bring_up_to(draft.text.strip(), whole=False)
        if monotonic() - self.written_at >= KEEP_ALIVE_SECONDS:
            await self._send(b": waiting\n\n")

    async def add(self, content: str) -> None:
        await super().add(content)
        await self._delta({"content": content})

    async def end(self) -> None:
        await self._delta({}, finish_reason="stop")
        if self.asked.stream_options.include_usage:
            await self._event(self.shaped("chat.completion.chunk", [], usage=self.usage()))
        await self._send(b"data: [DONE]\n\n", last=True)

    async def fail(self, error: ChatError) -> None:
        await self._event(error.body, last=True)

    async def left(self) -> None:
        """Closing the stream is what a chat client's Stop button does."""
        await on_a_thread(abandon_exchange, exchange=self.exchange)

    async def _delta(self, delta: dict[str, str], finish_reason: str | None = None) -> None:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        await self._event(self.shaped("chat.completion.chunk", [choice]))

    async def _event(self, data: object, *, last: bool = False) -> None:
        await self._send(b"data: %b\n\n" % orjson.dumps(data), last=last)

    async def _send(self, body: bytes, *, last: bool = False) -> None:
        self.written_at = monotonic()
        await self.send({"type": "http.response.body", "body": body, "more_body": not last})

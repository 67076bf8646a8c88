"""One life of a program: it starts, resumes its session, answers one prompt, and is ended.

So no process is held while a turn waits, and nothing writes to the workspace after the reply.
"""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from acp import RequestError, schema
from pydantic import ValidationError

from opc_site.engine.budgets import is_overdrawn
from opc_site.limits import PROGRAM_START_SECONDS
from opc_site.llm.messages import Draft, Message, ModelError, Reply, Request, ToolSpec, Usage
from opc_site.llm.resolved import TYPICAL_BYTES_PER_TOKEN, Model
from opc_site.llm.results import result_from_text
from opc_site.llm.window import fit
from opc_site.text import clip, storable
from opc_site.tools.scrubbing import scrub
from opc_site.tools.workspace import Workspace
from opc_site.tools.workspace.threads import off_loop
from opc_site.worker.external import memory
from opc_site.worker.external.client import Client, Event, Question, reported_usage
from opc_site.worker.external.deeds import Deed
from opc_site.worker.external.desk import Desk
from opc_site.worker.external.doorman import Doorman
from opc_site.worker.external.homes import make_home
from opc_site.worker.external.launch import Launch, check_address, launch_for
from opc_site.worker.external.process import running
from opc_site.worker.external.wording import prompt_text
from opc_site.worker.leased import Halted, LeasedLoop

# How long a cancelled program gets to say what it used: at a stop, and at a pause.
STOP_SECONDS, PAUSE_SECONDS = 0.5, 5
# How long a pause waits for the actions that are running beside the one that caused it.
LINGER_SECONDS = 30
AUTH_REQUIRED = -32000


class Visit:
    def __init__(self, loop: LeasedLoop, model: Model, offered: Sequence[ToolSpec]) -> None:
        self.loop, self.job, self.model, self.offered = loop, loop.job, model, offered
        self.events: asyncio.Queue[Event] = asyncio.Queue()
        self.draft, self.stderr = Draft(), bytearray()
        self.secrets = [model.endpoint.api_key]
        self.has_started = self.was_paused = False
        self.reported: Usage | None = None
        self.contexts: list[int] = []
        self.prompt_tokens = 0
        self.unanswered: list[Question] = []

    @property
    def context_tokens(self) -> int:
        return self.contexts[-1] if self.contexts else 0

    def usage(self) -> Usage:
        written = self.draft.received // TYPICAL_BYTES_PER_TOKEN
        usage = self.reported or Usage(sum(self.contexts) or self.prompt_tokens, written, estimated=True)
        return replace(usage, cost_usd=self.model.cost(usage))

    async def pay(self) -> Reply:
        job, specs = self.job, [*self.offered, *self.job.results]
        async with self.loop.interruptible():
            await check_address(self.model.endpoint)
            home = await off_loop(partial(make_home, job.session_id, job.thread_id))
            workspace = await off_loop(Workspace(job.session_id).create)
            launch = await off_loop(
                partial(launch_for, job.runner, self.model, home=home, workspace=workspace, effort=job.effort)
            )
        self.doorman = Doorman(self.loop, specs, workspace)
        desk = Desk(specs, self._take)
        self.secrets.append(desk.authorization)
        self.has_started = True
        start = running(
            job.runner.resolved(), environment=launch.environment, folder=home, stderr=self.stderr
        )
        try:
            async with desk.serving() as url, start as pipes:
                client = Client(pipes, events=self.events, draft=self.draft, secrets=self.secrets)
                self.contexts = client.contexts
                async with client.connection:
                    text = await self._open(client, launch, url, desk.authorization)
                    with self.loop.place.streams.showing(self.loop.source, self.draft):
                        response = await self._converse(client, text)
        except (RequestError, ConnectionError, ValidationError, TimeoutError) as error:
            raise self._failure(error) from None
        return self._reply(response, by_mcp=client.by_mcp)

    def _take(self, name: str, arguments: object) -> str:
        self.events.put_nowait(None)
        return self.doorman.take(name, arguments)

    async def _open(self, client: Client, launch: Launch, url: str, authorization: str) -> str:
        """Gives the prompt."""
        job, history = self.job, self.job.history
        whose = {"runner": job.runner.slug, "provider": self.model.provider_key}
        known = await self.loop.place.store.call(partial(memory.recall, job.thread_id, **whose))
        self.loop.place.streams.report(self.loop.source, f"Starting {job.runner.name}")
        async with self.loop.interruptible(), asyncio.timeout(PROGRAM_START_SECONDS):
            resumed = await client.open(
                launch,
                workspace=self.doorman.workspace,
                url=url,
                authorization=authorization,
                resume=known.session_id,
            )
        messages: Sequence[Message] = history.messages
        if not resumed:
            known = memory.Memory()
            await self.doorman.commit(
                partial(
                    memory.start_anew,
                    session_id=storable(client.session_id),
                    program=job.runner.name,
                    **whose,
                )
            )
        if not known.heard:
            messages = fit(Request(history.system, messages), self.model).messages
        system = "" if known.instructions == memory.digest(history.system) else history.system
        return prompt_text(
            messages,
            heard=known.heard,
            system=system,
            calls=self.offered,
            results=job.results,
            by_mcp=client.by_mcp,
        )

    async def _converse(self, client: Client, text: str) -> schema.PromptResponse | None:
        """Gives None if it had to pause."""
        if self.loop.halted:
            raise Halted
        self.prompt_tokens = len(text.encode()) // TYPICAL_BYTES_PER_TOKEN
        prompting = asyncio.create_task(client.prompt(text))
        prompting.add_done_callback(lambda _task: self.events.put_nowait(None))
        try:
            await self._attend(client, prompting)
            self.was_paused = self.doorman.must_pause
            return None if self.was_paused else prompting.result()
        finally:
            await self._wind_up(client, prompting)

    async def _attend(self, client: Client, prompting: asyncio.Task[schema.PromptResponse]) -> None:
        doorman, counted, give_up_at = self.doorman, 0, None
        while not (prompting.done() and self.events.empty()):
            if doorman.must_pause:
                give_up_at = give_up_at or time.monotonic() + LINGER_SECONDS
                if not any(deed.action_id and not deed.settled for deed in client.deeds.values()):
                    return
            try:
                async with (
                    self.loop.interruptible(),
                    asyncio.timeout(give_up_at and give_up_at - time.monotonic()),
                ):
                    event = await self.events.get()
            except TimeoutError:
                return
            doorman.check_count(max(len(client.deeds), len(doorman.calls)))
            if isinstance(event, Question):
                if (answer := await doorman.permit(event.deed)) is None:
                    self.unanswered.append(event)
                elif not event.answer.done():
                    event.answer.set_result(answer)
            elif isinstance(event, Deed):
                await doorman.note(event)
                # It has just finished an action and will call its model again, so this is where to stop it.
                if event.has_ended and not doorman.calls and len(self.contexts) > counted:
                    counted = len(self.contexts)
                    doorman.must_pause |= await doorman.commit(partial(is_overdrawn, usage=self.usage()))

    async def _wind_up(self, client: Client, prompting: asyncio.Task[schema.PromptResponse]) -> None:
        """Cancels the prompt if it is still going, and takes the program's count of what it used."""
        with suppress(RequestError, ConnectionError, ValidationError, TimeoutError):
            async with asyncio.timeout(PAUSE_SECONDS if self.was_paused else STOP_SECONDS):
                if not prompting.done():
                    await client.cancel()
                for question in self.unanswered:
                    if not question.answer.done():
                        question.answer.set_result(None)
                self.reported = reported_usage(await prompting)
        prompting.cancel()

    def _reply(self, response: schema.PromptResponse | None, *, by_mcp: bool) -> Reply:
        text = "".join(self.draft.text)
        calls = [
            replace(call, arguments=storable(scrub(call.arguments, self.secrets)))
            for call in self.doorman.calls
        ]
        if response and not by_mcp and (call := result_from_text(text, [*self.offered, *self.job.results])):
            calls = [call]
        cut_off = bool(response and response.stop_reason == "max_tokens" and not calls)
        return Reply(Message("assistant", text, tuple(calls)), self.usage(), cut_off)

    def _failure(self, error: Exception) -> ModelError:
        if isinstance(error, RequestError):
            cause = f"said: {error} {error.data or ''}"
        elif isinstance(error, ConnectionError):
            cause = f"ended before it had answered. {self.stderr.decode(errors='replace').strip()}"
        elif isinstance(error, TimeoutError):
            cause = f"did not start within {PROGRAM_START_SECONDS} seconds."
        else:
            cause = "gave an answer that is not of the Agent Client Protocol."
        text = clip(storable(scrub(f"{self.job.runner.name} {cause}", self.secrets)), 1500).strip()
        return ModelError(text, retryable=getattr(error, "code", None) != AUTH_REQUIRED)

import asyncio
import os
import pty
import signal

import pytest

from opc_site.llm.embedded import open_embedded, stop_unused
from tests.llm.embedded.using import CAPITAL, answer, opened, servers
from tests.support.waiting import eventually


def test_many_callers_share_one_server_which_ends_with_the_last(model_file, allow, other_process):
    name = allow(model_file)
    first, last = other_process(name), other_process(name)

    async def crowd():
        return await asyncio.gather(*(open_embedded(name, None) for _ in range(50)))

    [model] = set(asyncio.run(crowd()))
    assert first.stdout.readline().strip() == last.stdout.readline().strip() == model.base_url
    assert len(servers()) == 2, "one model process, and the one that watches it"

    first.communicate()
    assert "Paris" in answer(model, CAPITAL)
    stop_unused()
    assert "Paris" in answer(model, CAPITAL)
    last.send_signal(signal.SIGKILL)
    eventually(lambda: not servers())


@pytest.mark.parametrize("victim", [0, 1], ids=["watcher", "model"])
def test_an_open_model_is_returned_at_once_and_a_dead_one_is_restarted(victim, model_file, allow):
    name = allow(model_file)
    before = opened(name)
    with pytest.raises(StopIteration) as returned:
        open_embedded(name, None).send(None)
    assert returned.value.value == before

    servers()[victim].kill()
    eventually(lambda: not servers())
    after = eventually(lambda: (model := opened(name)) != before and model)
    assert after.api_key != before.api_key
    assert "Paris" in answer(after, CAPITAL)


def test_a_server_too_busy_to_end_itself_is_ended(model_file, allow):
    opened(allow(model_file))
    servers()[1].suspend()
    stop_unused()
    assert not servers()


def test_a_cancelled_wait_does_not_lose_the_download(model_file, allow, hub):
    name = allow("maker/model")
    hub.repositories[name] = {"model.gguf": model_file.read_bytes()}
    hub.flowing.clear()
    lines = []

    async def give_up():
        def progress(line):
            lines.append(line)
            if line.startswith("Downloading"):
                waiting.cancel()

        waiting = asyncio.create_task(open_embedded(name, progress))
        await waiting

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(give_up())
    assert lines[-1].startswith("Downloading model.gguf: ")
    assert lines[-1].endswith("% of 145 MB")
    hub.flowing.set()
    assert "Paris" in answer(opened(name), CAPITAL)
    assert hub.downloads() == ["model.gguf"]


def test_ctrl_c_during_a_download_with_a_bar_leaves_nothing_behind(hub, other_process, tmp_path):
    hub.repositories["maker/model"] = {"model.gguf": bytes(30_000_000)}
    hub.flowing.clear()
    screen, terminal = pty.openpty()
    user = other_process("maker/model", "import os; os.environ['TERM'] = 'xterm'", stderr=terminal)
    shown = b""
    while b"Downloading model.gguf" not in shown:
        shown += os.read(screen, 10_000)
    assert list(tmp_path.rglob("*.incomplete"))

    user.send_signal(signal.SIGINT)
    os.close(terminal)
    os.close(screen)
    user.wait()
    assert not servers()
    assert not list(tmp_path.rglob("*.incomplete"))

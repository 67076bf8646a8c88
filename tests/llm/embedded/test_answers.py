import json
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.llm.embedded.using import CAPITAL, answer, chat, opened, post, servers
from tests.support.waiting import eventually


@pytest.fixture
def model(model_file, allow):
    return opened(allow(model_file))


def test_converted_model_keeps_its_tokenizer_template_and_sense(model):
    # The numbers are those that Hugging Face's tokenizers library gives for this model.
    tokens = json.load(post(model, "/tokenize", {"content": "<|im_start|>It's  2025, café!\n"}))["tokens"]
    assert tokens == [1, 1589, 506, 256, 34, 32, 34, 37, 28, 37366, 17, 198]
    messages = [{"role": "system", "content": "S"}, {"role": "user", "content": "U"}]
    assert json.load(post(model, "/apply-template", {"messages": messages}))["prompt"] == (
        "<|im_start|>system\nS<|im_end|>\n<|im_start|>user\nU<|im_end|>\n<|im_start|>assistant\n"
    )
    assert answer(model, CAPITAL).startswith("The capital of France is Paris")


def test_three_calls_at_once_stream_within_their_schema_and_report_usage(model):
    note = {"type": "string", "maxLength": 8}
    schema = {
        "type": "object",
        "properties": {
            "agent": {"enum": ["analyst", "critic"]},
            "notes": {"type": "array", "minItems": 1, "maxItems": 2, "items": note},
        },
        "required": ["agent", "notes"],
        "additionalProperties": False,
    }

    def call(topic):
        response = chat(
            model,
            f"Write notes about {topic} in JSON.",
            max_tokens=300,
            stream=True,
            stream_options={"include_usage": True},
            response_format={"type": "json_schema", "json_schema": {"name": "result", "schema": schema}},
        )
        return [json.loads(line[5:]) for line in response if line.startswith(b"data: {")]

    assert (model.window, model.concurrency) == (512, 3)
    with ThreadPoolExecutor(3) as pool:
        for *chunks, last in pool.map(call, ["tea", "rain", "trains"]):
            pieces = [chunk["choices"][0]["delta"].get("content") or "" for chunk in chunks]
            result = json.loads("".join(pieces))
            assert result["agent"] in ("analyst", "critic")
            assert 1 <= len(result["notes"]) <= 2
            assert all(len(note) <= 8 for note in result["notes"])
            assert len(pieces) > 5
            assert last["usage"]["completion_tokens"] > 5


def test_hanging_up_ends_the_generation(model, tmp_path):
    with chat(model, "Count.", stream=True, ignore_eos=True, max_tokens=400) as endless:
        endless.readline()
    [log] = tmp_path.rglob("server.log")
    eventually(lambda: "cancel task" in log.read_text())


def test_only_this_user_on_this_machine_can_reach_it(model, tmp_path):
    assert {link.laddr.ip for process in servers() for link in process.net_connections()} == {"127.0.0.1"}
    assert chat(model, CAPITAL, key="wrong").status == 401
    files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    [holder] = [path for path in files if model.api_key in path.read_text()]
    assert stat.S_IMODE(holder.stat().st_mode) == 0o600

import json
import sys

import pytest

from opc_site.llm.embedded import embedded_installed, embedded_notice, stop_unused
from opc_site.llm.embedded.catalog import DEFAULT, STAND_IN
from opc_site.llm.embedded.repository import Repository
from opc_site.llm.messages import ModelError
from tests.llm.embedded.using import CAPITAL, SMALLEST, answer, opened, servers

QUANTS = ["mmproj-F16.gguf", "m-BF16.gguf", "m-F16.gguf", "m.q4_k_m.gguf", "m-Q8_0.gguf", "README.md"]
SPLIT = ["Q6_K/m-Q6_K-00001-of-00002.gguf", "Q6_K/m-Q6_K-00002-of-00002.gguf"]
DESCRIPTIONS = ["config.json", "tokenizer.json", "tokenizer_config.json"]


@pytest.mark.parametrize(
    ("name", "files", "chosen"),
    [
        ("a/b", QUANTS, ["m.q4_k_m.gguf"]),
        ("a/b:q8_0", QUANTS, ["m-Q8_0.gguf"]),
        ("a/b:F16", QUANTS, ["m-F16.gguf"]),
        ("a/b/m-BF16.gguf", QUANTS, ["m-BF16.gguf"]),
        ("a/b:Q6_K", QUANTS + SPLIT, SPLIT),
        ("a/b", SPLIT, SPLIT),
        ("a/b:Q2_K", QUANTS, []),
        ("a/b", ["model.safetensors", *DESCRIPTIONS], [*DESCRIPTIONS, "model.safetensors"]),
        ("a/b", ["model.safetensors"], []),
    ],
)
def test_a_name_picks_its_files(name, files, chosen):
    assert Repository.named(name).choose(files) == chosen


@pytest.mark.parametrize("name", ["maker/model", "maker/named:Q8_0", "./model.gguf"])
def test_a_name_that_the_operator_did_not_give_opens_nothing(name, settings, hub, tmp_path):
    settings.OPC_MODEL = "local:maker/named"
    with pytest.raises(ModelError, match="ask the operator to add this name to OPC_LOCAL_MODELS"):
        opened(name)
    assert not hub.requests
    assert not servers()


def test_the_default_has_a_stand_in_until_a_later_start_can_download_it(model_file, hub):
    repository, _, file = DEFAULT.rpartition("/")
    weights = model_file.read_bytes()
    hub.repositories = {repository: 403, STAND_IN: {"small.gguf": weights}}
    model = opened("")
    assert model.name == STAND_IN
    assert "only shows the machinery" in model.notice
    assert embedded_notice("") == model.notice

    hub.repositories[repository] = {file: weights}
    hub.requests.clear()
    assert opened("") == model
    assert not hub.requests

    stop_unused()
    model = opened("")
    assert (model.name, model.notice, embedded_notice("")) == (DEFAULT, "", "")

    stop_unused()
    hub.requests.clear()
    assert "Paris" in answer(opened(""), CAPITAL)
    assert not hub.requests


def test_a_converted_model_needs_neither_the_network_nor_its_source(model_file, allow, hub, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(model_file.parents[2]))
    lines = []
    model = opened(allow(SMALLEST), lines.append)
    assert "only shows the machinery" in model.notice
    assert set(lines) <= {"Loading SmolLM2-135M-Instruct"}
    assert not hub.requests


@pytest.mark.parametrize(
    ("name", "repository", "message"),
    [
        ("maker/model", 404, "no repository maker/model. Check the spelling"),
        ("maker/model", 401, "gated. Accept its terms"),
        ("maker/model:Q2_K", {"m-Q8_0.gguf": b""}, "has no Q2_K. Name one of its files .* m-Q8_0.gguf"),
        ("model", 404, "Write owner/repository"),
        ("missing.gguf", 404, "no model file at .*missing.gguf"),
        ("damaged.gguf", 404, "could not load damaged.gguf. The file may be damaged"),
    ],
)
def test_a_bad_name_gets_its_cause_and_remedy(name, repository, message, allow, hub, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "damaged.gguf").write_text("not a model")
    hub.repositories["maker/model"] = repository
    with pytest.raises(ModelError, match=message) as raised:
        opened(allow(name))
    assert not raised.value.retryable


def test_another_architecture_is_refused_before_its_weights_are_downloaded(allow, hub):
    description = json.dumps({"model_type": "mamba"}).encode()
    hub.repositories["maker/model"] = dict.fromkeys([*DESCRIPTIONS, "model.safetensors"], description)
    with pytest.raises(ModelError, match=r"architecture is mamba.* Name a GGUF repository"):
        opened(allow("maker/model"))
    assert hub.downloads() == DESCRIPTIONS


def test_no_network_is_named(hub):
    hub.close()
    with pytest.raises(ModelError, match=r"Hugging Face cannot be reached\. Connect"):
        opened("")


def test_a_download_that_does_not_fit_is_named_and_removed(hub, other_process, tmp_path):
    hub.repositories["maker/model"] = {"model.gguf": bytes(2_000_000)}
    user = other_process("maker/model", "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (10**6, 10**6))")
    assert "Free some space" in user.stdout.readline()
    assert not list(tmp_path.rglob("*.incomplete"))


def test_an_unusable_cache_folder_is_named(tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.raises(ModelError, match="set XDG_CACHE_HOME"):
        opened("")


def test_a_window_of_nothing_is_refused(settings):
    settings.OPC_LOCAL_WINDOW = 0
    with pytest.raises(ModelError, match="Set OPC_LOCAL_WINDOW"):
        opened("")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    assert not embedded_installed()
    with pytest.raises(ModelError, match="--extra local"):
        opened("")

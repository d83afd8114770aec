"""A real llama-server, against its own answers and against the same file in this process."""

import math

import httpx
import numpy as np
import pytest
from driver import headless
from llama import WINDOW, llama_server, write_gguf

import tui_textgen as tt
from tui_textgen.engine.export.reading import chain_of
from tui_textgen.engine.llm.servers.address import KEY_VARIABLE
from tui_textgen.engine.llm.servers.connection import Connection
from tui_textgen.engine.sampling.chain import Chain
from tui_textgen.engine.settings import ChatOptions

pytestmark = pytest.mark.filterwarnings("ignore:Only the top")
ENDLESS = {"bias": {"[EoS]": -math.inf}, "chat": False}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write_gguf(tmp_path_factory.mktemp("gguf") / "tiny.gguf")


@pytest.fixture(scope="module")
def address(file):
    with llama_server(file, "--top-k", "7", "--mirostat", "2") as address:
        yield address


@pytest.fixture
def model(address):
    return tt.load_model(address)


@pytest.fixture
def sent(monkeypatch):
    """For each request that ran the model, how many tokens of each text the server had to read."""
    counts, ask = [], Connection.ask

    def counting(self, path, body=None, runs_model=False):
        if not (runs_model and "n_probs" in body):
            return ask(self, path, body, runs_model)
        answer = ask(self, path, body | {"response_fields": [*body["response_fields"], "timings"]}, True)
        answers = answer if isinstance(answer, list) else [answer]
        counts.append([each["timings"]["prompt_n"] for each in answers])
        return answer

    monkeypatch.setattr(Connection, "ask", counting)
    return counts


def post(address, path, **body):
    return httpx.post(address + path, json=body, trust_env=False).json()


def test_next_gives_the_servers_own_figures_and_the_remainder(address, cli):
    options = {"n_predict": 1, "n_probs": 100, "logit_bias": [[".", 100]]}
    (step,) = post(address, "/completion", prompt="I have", **options)["completion_probabilities"]
    own = [math.exp(each["logprob"]) for each in step["top_logprobs"]]
    (shown,) = cli("next", f"{address}/v1/", "--no-chat", "--prompt", "I have", "--top", 0, "--json").json
    assert [each["before"] for each in shown["candidates"][:5]] == pytest.approx(own[:5], rel=0.02)
    assert shown["exact"] and list(shown["remainder"].values()) == pytest.approx([1 - sum(own)] * 2, rel=0.02)
    plain, hot = (cli("next", address, "--prompt", "I", "-T", temperature) for temperature in (1, 2))
    assert plain.lines[0].startswith("at the start of the reply · ") and "≈" not in plain.out
    assert hot.lines[-1].startswith("(unknown") and all("≈" in line for line in hot.lines[2:])


def test_it_declares_the_servers_settings(model):
    assert (model.runtime, model.top_tokens) == ("llama.cpp", 100)
    chain, _ = chain_of(model.runtime, model.own_settings)
    assert (model.own_settings["top_k"], chain.temperature) == (7, 0.8)


def test_a_chat_has_the_tokens_of_the_servers_own(address, model):
    messages = [{"role": "system", "content": "a pen"}, {"role": "user", "content": "I have é"}]
    options = {"max_tokens": 1, "logit_bias": [[".", 100]]}
    usage = post(address, "/v1/chat/completions", messages=messages, **options)["usage"]
    tokens = model.tokenizer.sent(model.tokenizer.prompt("I have é", ChatOptions(True, "a pen")))
    assert len(tokens) == usage["prompt_tokens"] and (2, "<|im_end|>") in tokens


def test_it_agrees_with_the_same_file_in_this_process(file, model):
    pytest.importorskip("llama_cpp")
    local = tt.load_model(file)
    assert model.tokenizer.vocabulary.words == local.tokenizer.vocabulary.words
    assert model.tokenizer.detokenizer.our_ends == local.tokenizer.detokenizer.our_ends
    options = {"prompt": "I have", "max_tokens": 12, "seed": 1, "top_k": 5, "temperature": 0.7}
    assert tt.generate_texts(model, 5, **options) == tt.generate_texts(local, 5, **options)
    ours, theirs = (tt.score(each, "I have a pen. The é is lit.") for each in (model, local))
    assert ours.logp == pytest.approx(theirs.logp, abs=0.02)


def test_the_stream_writes_what_generate_does(address, model):
    options = {"prompt": "I", "max_tokens": 6, "top_k": 5}
    with headless(address, **options) as session:
        assert session.write(2) == tt.generate_texts(model, 2, seed=1, **options)


def test_a_text_can_fill_the_window(address, cli):
    result = cli("generate", address, "--no-chat", "--prompt", "a " * (WINDOW - 6) + "a", "-n", 1, "-T", 0)
    assert result.status == 0 and "window was full after 4 tokens" in result.err


def test_like_texts_are_asked_for_once_and_a_temperature_not_at_all(model, sent):
    tt.generate(model, 9, prompt="I", temperature=0, max_tokens=5, **ENDLESS)
    tt.next_token(model, "I", temperature=3, chat=False)
    assert list(map(len, sent)) == [1] * 5


def test_each_of_several_texts_stays_in_the_servers_cache(model, sent):
    tt.generate(model, 3, prompt="The cat", top_k=50, temperature=5, max_tokens=12, seed=1, **ENDLESS)
    assert sent[-8:] == [[1, 1, 1]] * 8


def test_the_pinned_lane_does_too(address, sent):
    options = {"top_k": 50, "bias": ENDLESS["bias"]}
    pinned = Chain.of(temperature=0, **options)
    with headless(address, prompt="I", max_tokens=12, temperature=5, pinned=pinned, **options) as session:
        session.write(1)
    assert sent[4:12] == [[1, 1]] * 8


def test_sampling_follows_the_known_figures(model):
    shown = tt.next_token(model, "I", top=0, chat=False)
    with pytest.warns(UserWarning, match="never sampled"):
        texts = tt.generate(model, 1000, prompt="I", max_tokens=1, seed=1, chat=False)
    tokens, best = [[*each.tokens, "[EoS]"][1] for each in texts], shown.candidates[0]
    assert set(tokens) <= {each.token for each in shown.candidates}
    share = best.before / (1 - shown.remainder.before)
    assert tokens.count(best.token) / 1000 == pytest.approx(share, abs=4 * np.sqrt(share / 1000))


def test_a_key_and_a_server_that_has_gone(file, cli, monkeypatch):
    with llama_server(file, "--api-key", "sesame") as address:
        assert f"wants a key. Put it in the environment variable {KEY_VARIABLE}" in cli("next", address).err
        monkeypatch.setenv(KEY_VARIABLE, "wrong")
        assert "does not accept the key" in cli("next", address).err
        monkeypatch.setenv(KEY_VARIABLE, "sesame")
        model = tt.load_model(address)
    with pytest.raises(tt.TextgenError, match=r"cannot be reached|broke off"):
        tt.next_token(model, "I")

import hashlib
import json
import math
import shutil
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers

import tui_textgen as tt
from tui_textgen.engine.sampling.stream import Unfolding
from tui_textgen.engine.settings import Sampling

KINDS = ["gpt2", "llama", "mistral", "mamba", "openai-gpt"]


def reference(folder):
    model = transformers.AutoModelForCausalLM.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)

    @torch.no_grad()
    def logp(tokens):
        return model(torch.tensor([tokens])).logits[0].double().log_softmax(1).numpy()

    return tokenizer, logp


@pytest.mark.parametrize("kind", KINDS)
def test_every_draw_has_transformers_probability(causal, kind):
    """The reference reads each whole text afresh, with no cache."""
    model, (tokenizer, logp) = tt.load_model(f"hf:{causal(kind)}"), reference(causal(kind))
    opening = tokenizer.encode("The lamp")
    sentences = tt.generate(model, 6, prompt="The lamp", max_tokens=9, seed=1, top_k=3)
    for number, sentence in enumerate(sentences):
        live = Unfolding(model, model.corpus.prompt("The lamp"), 1, number, 9)
        while not live.finished:
            live = live.step(Sampling(top_k=3))
        assert live.sentence().tokens == sentence.tokens
        assert live.sentence().logprob == pytest.approx(sentence.logprob, abs=1e-4)
        drawn = model.corpus.writer.theirs[[step.taken.token for step in live.steps]].tolist()
        rows = logp(opening + drawn)[len(opening) - 1 : -1]
        assert [step.taken.before for step in live.steps] == pytest.approx(
            rows[range(len(drawn)), drawn], abs=1e-4
        )


def test_distilgpt2_equals_transformers(cli):
    name = "distilbert/distilgpt2"
    try:
        model = tt.load_model(f"hf:{name}")
    except tt.TextgenError as error:
        pytest.skip(str(error))
    tokenizer, logp = reference(name)
    expected = np.exp(logp(tokenizer.encode("The capital of France is"))[-1])
    for candidate in tt.next_token(model, "The capital of France is", top=30).candidates:
        (token,) = tokenizer.encode(candidate.token)
        assert candidate.before == pytest.approx(expected[token], abs=1e-5)
    texts = tt.generate_texts(model, 5, prompt="Once", seed=1)
    assert texts[:1] == tt.generate_texts(model, 1, prompt="Once", seed=1) and len(set(texts)) == 5


def test_a_temperature_costs_no_pass_and_a_token_costs_one(causal):
    model = tt.load_model(f"hf:{causal()}")
    live, before = Unfolding(model, model.corpus.prompt("The"), 1, 0), model.runner.passes
    for _ in range(8):
        for temperature in (0.5, 2):
            live.options(Sampling(temperature), 5)
        live = live.step(Sampling(bias={"[EoS]": -math.inf}))
    assert model.runner.passes - before == 8
    branch = Unfolding(model, live.prompt, 1, 0, steps=live.steps[:6]).step(Sampling(), token=99)
    branch.options(Sampling(), 5)
    assert model.runner.passes - before == 9
    fresh = tt.load_model(f"hf:{causal()}")
    state = fresh.start(model.context_of(branch.state))
    assert np.allclose(
        fresh.rows(np.array([state])).logp, model.rows(np.array([branch.state])).logp, atol=1e-4
    )


def test_a_split_character_is_shown_whole(causal):
    model = tt.load_model(f"hf:{causal()}")
    live, shown = Unfolding(model, model.corpus.prompt("é"), 1, 0), []
    for token in model.corpus.writer.encode(" 雨🙂"):
        live = live.step(Sampling(), token)
        shown.append("".join(text for text, _ in live.pieces()))
    assert shown == ["é "] * 3 + ["é 雨"] * 4 + ["é 雨🙂"]
    assert live.steps[1].taken.word == "\\xe9"


def test_score_equals_transformers(causal, cli, write):
    tokenizer, logp = reference(causal())
    lines = ["The lamp was lit.", "Fog.", "No ship came by all night."]
    tokens = [[0, *tokenizer.encode(line), 0] for line in lines]
    total = sum(logp(each)[range(len(each) - 1), each[1:]].sum() for each in tokens)
    count = sum(len(each) - 1 for each in tokens)
    (result,) = cli("score", f"hf:{causal()}", "--test", write("t.txt", " ".join(lines)), "--json").json
    assert result == {
        "perplexity": pytest.approx(math.exp(-total / count), rel=1e-4),
        "tokens": count,
        "unknown": 0,
    }


def test_the_command_line(cli, causal):
    source = f"hf:{causal()}"
    plain = cli("generate", source, "-n", "40", "--seed", "1", "-T", "5")
    assert plain.out.count("\n") == 40 and "\x1b" not in plain.out and "␛" in plain.out
    objects = cli("generate", source, "-n", "40", "--seed", "1", "-T", "5", "--json").json
    assert max(len(each["tokens"]) for each in objects) == 40 and any(
        "\x1b" in each["text"] for each in objects
    )
    (prediction,) = cli("next", source, "--prompt", "a", "--bias", "the=50", "--top", "0", "--json").json
    assert prediction["candidates"][0]["token"] == " the" and len(prediction["candidates"]) == 400
    assert "not a pretrained" in cli("generate", source, "--context", "2").err
    assert "--prompt" in cli("generate", source, "--contains", "x").err
    assert "no text" in cli("generate", source, "--novel").err
    assert "n-gram" in cli("build", source, "-o", "m.npz").err


def test_the_context_window(cli, causal):
    source = f"hf:{causal()}"
    assert (
        "has 65 tokens, and the model's context window holds 64"
        in cli("next", source, "--prompt", "~" * 65).err
    )
    result = cli("generate", source, "--prompt", "~" * 60, "-n", "1", "--bias", "[EoS]=-inf", "--json")
    assert len(result.json[0]["tokens"]) == 65 and "context window was full after 5 tokens" in result.err
    assert "context window" in cli("score", source, "--test", "-", stdin=b"~" * 100).err


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("ran").absolute(),)


@pytest.mark.parametrize("route", ["alone", "index", "config"])
def test_pickled_weights_are_never_loaded(cli, causal, route):
    folder = Path(shutil.copytree(causal(), "m"))
    (folder / "model.safetensors").unlink()
    for name in ("pytorch_model.bin", "adapter_model.bin"):
        torch.save({"x": Trap()}, folder / name)
    if route == "index":
        index = {"metadata": {}, "weight_map": {"x": "pytorch_model.bin"}}
        (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    if route == "config":
        shutil.copy(causal() / "model.safetensors", folder)
        config = json.loads((folder / "config.json").read_text()) | {
            "transformers_weights": "adapter_model.bin"
        }
        (folder / "config.json").write_text(json.dumps(config))
    assert "never loaded" in cli("next", "hf:m").err and not Path("ran").exists()


def test_remote_code_is_never_run(cli, causal, write):
    shutil.copytree(causal(), "m")
    write("m/own.py", f"open({str(Path('ran').absolute())!r}, 'w')")
    write("m/config.json", json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}))
    assert "never run" in cli("next", "hf:m").err and not Path("ran").exists()


def test_what_is_no_causal_model(cli, causal, cnn, write):
    assert "not a causal language model" in cli("next", f"hf:{cnn}").err
    assert "no config.json" in cli("next", "hf:.").err
    shutil.copytree(causal(), "m")
    write("m/model.safetensors", (causal() / "model.safetensors").read_bytes()[:5000])
    assert "Cannot open m" in cli("next", "hf:m").err
    shutil.copytree(causal(), "bare", ignore=shutil.ignore_patterns("tokenizer*"))
    assert "tokenizer" in cli("next", "hf:bare").err


@pytest.fixture
def hub(monkeypatch, tmp_path, causal):
    """A hub on this machine, which has one model."""
    files, commit = {path.name: path.read_bytes() for path in causal().iterdir()}, "a" * 40
    files["pytorch_model.bin"] = b"pickled"
    fetched = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = self.path.partition("?")[0]
            name, status = path.rpartition("/")[2], 200 if "/test/tiny" in path else 404
            listing = [
                {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                for name, data in files.items()
            ]
            about = listing if "/tree/" in path else {"id": "test/tiny", "sha": commit}
            body = files[name] if "/resolve/" in path else json.dumps(about).encode()
            fetched.append(name)
            self.send_response(status)
            for header in (
                ("Content-Length", len(body)),
                ("ETag", hashlib.sha1(body).hexdigest()),
                ("X-Repo-Commit", commit),
            ):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    def point_to(port):
        address = f"http://127.0.0.1:{port}"
        monkeypatch.setattr(huggingface_hub.constants, "ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(huggingface_hub.constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        point_to(server.server_port)
        yield fetched, point_to
        server.shutdown()


def test_a_download_shows_progress_and_happens_once(hub):
    (fetched, _), stages = hub, []
    tt.load_model("hf:test/tiny", lambda *report: stages.append(report))
    assert any(stage.startswith("Downloading") and done == 1 for stage, done in stages)
    assert "model.safetensors" in fetched and "pytorch_model.bin" not in fetched
    fetched.clear()
    tt.load_model("hf:test/tiny")
    assert not fetched


def test_a_wrong_name_and_no_network(cli, hub):
    for name in ("test/nothing", "not a/name/at all", ""):
        assert "no model or folder named" in cli("generate", f"hf:{name}").err
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        hub[1](silent.getsockname()[1])
        assert "Check the network" in cli("generate", "hf:test/tiny").err
